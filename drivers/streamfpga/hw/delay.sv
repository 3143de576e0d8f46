// A value as it was some cycles ago. With no cycles, this is a wire.
module delay #(
    parameter int WIDTH  = 1,
    parameter int CYCLES = 1
) (
    input  logic             clock,
    input  logic [WIDTH-1:0] now,
    output logic [WIDTH-1:0] earlier
);
  if (CYCLES == 0) begin : direct
    logic unused;
    assign unused  = clock;
    assign earlier = now;
  end else begin : registered
    logic [WIDTH*CYCLES-1:0] history;
    assign earlier = history[WIDTH*(CYCLES-1)+:WIDTH];
    always_ff @(posedge clock) history <= (WIDTH * CYCLES)'({history, now});
  end
endmodule
