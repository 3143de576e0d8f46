// The registers of a dual-issue core, for four writers and five readers.
//
// An FPGA's memories have one write port. So each writer has a bank of its own, and a reader names
// the bank that has the register's latest value.
module core_registers #(
    localparam int WRITERS = 4,
    localparam int READERS = 5
) (
    input logic clock,

    input logic [ 5*WRITERS-1:0] written_registers,  // 0 for none
    input logic [32*WRITERS-1:0] written_values,

    input  logic [ 5*READERS-1:0] read_registers,
    input  logic [ 2*READERS-1:0] read_banks,
    output logic [32*READERS-1:0] read_values,
    output logic [          31:0] sp               // a copy, for the stack check
);
  localparam logic [4:0] SP = 2;

  wire [32*READERS-1:0] candidates[WRITERS];

  for (genvar w = 0; w < WRITERS; w++) begin : banks
    logic [31:0] registers[32];
    logic [4:0] rd;

    // Nothing writes x0, not even a core that has yet to be reset.
    initial registers[0] = 0;
    assign rd = written_registers[5*w+:5];
    always_ff @(posedge clock) if (rd != 0) registers[rd] <= written_values[32*w+:32];

    for (genvar r = 0; r < READERS; r++) begin : ports
      assign candidates[w][32*r+:32] = registers[read_registers[5*r+:5]];
    end
  end

  for (genvar r = 0; r < READERS; r++) begin : readers
    assign read_values[32*r+:32] = candidates[read_banks[2*r+:2]][32*r+:32];
  end

  always_ff @(posedge clock) begin
    for (int w = 0; w < WRITERS; w++)
      if (written_registers[5*w+:5] == SP) sp <= written_values[32*w+:32];
  end
endmodule
