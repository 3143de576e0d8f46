// The counters, for little more than the price of one.
//
// Each gathers its events in a few flip-flops. One adder goes round, half a counter in a cycle, and
// moves what they have gathered into a RAM. The halves pass by on `counter_total`.
module counters #(
    parameter  int CLUSTERS = 2,
    parameter  int CORES = 8,  // of the machine
    parameter  int BEAT_BYTES = 4,
    localparam int BYTE_BITS = $clog2(4 * CORES + 1)
) (
    input logic clock,
    input logic bus_reset,
    input logic reset,  // for at least 64 cycles

    input logic                running,
    input logic [         4:0] bytes_read,
    input logic [         4:0] bytes_written,
    input logic [BYTE_BITS-1:0] forwarded_bytes,
    input logic [BYTE_BITS-1:0] cross_cluster_bytes,
    input logic [CLUSTERS-1:0] jobs,
    input logic [CLUSTERS-1:0] prefetch_stalls,
    input logic [CLUSTERS-1:0] dependence_stalls,
    input logic [ 2*CORES-1:0] retired,
    input logic [   CORES-1:0] hits,
    input logic [   CORES-1:0] misses,
    input logic [   CORES-1:0] fetch_stalls,
    input logic [   CORES-1:0] bank_stalls,
    input logic [   CORES-1:0] dram_stalls,
    input logic [   CORES-1:0] lock_stalls,

    output logic [ 4:0] counter_half,  // twice the counter's number, plus 1 for its high half
    output logic [31:0] counter_total
);
  // In a round of 32 cycles, none gains more than a beat, or 4 for each core, in each cycle.
  localparam int BITS = $clog2(32 * (4 * CORES > BEAT_BYTES ? 4 * CORES : BEAT_BYTES) + 1);
  localparam int LANE_BITS = $clog2(CORES + 1);

  function automatic logic [BITS-1:0] ones(input logic [CORES-1:0] lanes);
    logic [LANE_BITS-1:0] sum;
    sum = 0;
    for (int i = 0; i < CORES; i++) sum += LANE_BITS'(lanes[i]);
    ones = BITS'(sum);
  endfunction

  wire [BITS-1:0] events[16];
  wire [BITS-1:0] gathered[16];

  assign events[0]  = BITS'(running);
  assign events[1]  = ones(retired[0+:CORES]) + ones(retired[CORES+:CORES]);
  assign events[2]  = ones(CORES'(jobs));
  assign events[3]  = BITS'(bytes_read);
  assign events[4]  = BITS'(bytes_written);
  assign events[5]  = ones(hits);
  assign events[6]  = ones(misses);
  assign events[7]  = BITS'(forwarded_bytes);
  assign events[8]  = BITS'(cross_cluster_bytes);
  assign events[9]  = ones(fetch_stalls);
  assign events[10] = ones(bank_stalls);
  assign events[11] = ones(dram_stalls);
  assign events[12] = ones(lock_stalls);
  assign events[13] = ones(CORES'(prefetch_stalls));
  assign events[14] = ones(CORES'(dependence_stalls));
  assign events[15] = 0;

  // The adder reads one half while it writes the one before.
  (* no_rw_check *) logic [31:0] halves[32];
  logic [BITS-1:0] addend;
  logic [31:0] old_total;
  logic [4:0] next_half;
  logic [32:0] sum;

  for (genvar i = 0; i < 16; i++) begin : gather
    logic [BITS-1:0] arrived, count;
    assign gathered[i] = count;
    always_ff @(posedge clock) begin
      arrived <= reset ? '0 : events[i];
      count <= reset || next_half == 2 * i ? arrived : count + arrived;
    end
  end

  assign next_half = counter_half + 1;
  assign sum = 33'(old_total) + 33'(addend);
  assign counter_total = reset ? '0 : sum[31:0];

  always_ff @(posedge clock) begin
    counter_half <= bus_reset ? '0 : next_half;
    halves[counter_half] <= counter_total;
    old_total <= halves[next_half];
    addend <= next_half[0] ? BITS'(sum[32]) : gathered[next_half[4:1]];
  end
endmodule
