// One ring: reads a descriptor, waits as it says, starts its operation and retires it.
module descriptor_ring #(
    parameter int RINGS = 3,
    parameter int NUMBER = 0,
    parameter int ADDRESS_BITS = 27
) (
    input logic                    clock,
    input logic                    reset,
    input logic [            31:5] rings_address,
    input logic [ADDRESS_BITS-6:0] memory_lines,

    input  logic                enabled,
    input  logic [        11:0] tail,
    input  logic [32*RINGS-1:0] heads,
    output logic [        31:0] head,
    output logic                empty,
    output logic                blocked,             // by another ring
    output logic                awaits_mover,
    output logic                bad_descriptor,

    output logic        read_asks,
    output logic [31:0] read_address,
    input  logic        read_granted,
    input  logic        beat_valid,
    input  logic [ 2:0] beat_number,
    input  logic [31:0] beat_data,

    output logic start,
    input  logic finished
);
  localparam int RING_BITS = $clog2(RINGS);
  localparam logic [7:0] LOAD = 1, STORE = 2, RUN = 3;

  function automatic logic can_perform(input logic [7:0] operation);
    can_perform = NUMBER == 0 ? operation == LOAD || operation == STORE : operation == RUN;
  endfunction

  logic reading, waiting, working, due, wants_next, in_memory, retires;
  logic has_operation, ring_exists;
  logic [RING_BITS-1:0] wait_ring;
  logic [31:0] wait_count;
  logic [10:0] next_count;  // of the descriptor to be read next, which is known a cycle ahead
  logic [32:5] entry;

  // The host never has more than 2,048 descriptors in a ring, so 12 bits tell the ends apart.
  assign empty = head[11:0] == tail;
  assign next_count = head[10:0] + 11'(waiting || working);
  assign entry = 28'(rings_address) + 28'({5'(NUMBER), next_count});
  assign wants_next = enabled && !empty && !reading && !waiting && !working;
  assign read_asks = wants_next && in_memory;
  assign bad_descriptor = (wants_next && !in_memory) || (waiting && !ring_exists);

  assign due = ring_exists && $signed(heads[32*wait_ring+:32] - wait_count) >= 0;
  assign blocked = waiting && !due;
  assign awaits_mover = wait_ring == 0;
  assign start = waiting && due && has_operation;
  assign retires = (waiting && due && !has_operation) || finished;

  always_ff @(posedge clock) begin
    if (beat_valid) begin
      case (beat_number)
        0: has_operation <= can_perform(beat_data[7:0]);
        1: {ring_exists, wait_ring} <= {beat_data < RINGS, beat_data[RING_BITS-1:0]};
        2: wait_count <= beat_data;
        default: ;
      endcase
    end

    in_memory <= entry[32:6] < 27'(memory_lines);
    read_address <= {entry[31:5], 5'b0};
    reading <= read_granted || (reading && !(beat_valid && beat_number == 7));
    waiting <= blocked || (beat_valid && beat_number == 7);
    working <= start || (working && !finished);
    if (retires) head <= head + 1;

    if (reset) begin
      {reading, waiting, working} <= 0;
      head <= 0;
    end
  end
endmodule
