// Obeys CONTROL, and keeps STATUS and FAULTS.
//
// RESET holds the machine in `reset` while the bursts under way finish, since AXI cannot abandon
// one, and then while the memories are swept. What the host asks for meanwhile follows.
module supervisor #(
    parameter int CLUSTERS = 2,
    parameter int BANK_ROWS = 32,
    parameter int BANK_BEATS = 4096,
    parameter int CODE_LINES = 128
) (
    input logic              clock,
    input logic              bus_reset,
    input logic [       3:0] control,
    input logic [CLUSTERS:1] cleared_faults,

    input logic              rings_empty,
    input logic              rings_at_rest,      // each is empty or blocked
    input logic              bursts_ended,
    input logic              port_idle,
    input logic              error,
    input logic [CLUSTERS:1] new_faults,
    input logic              stored,
    input logic              cleans_everything,

    output logic              reset,
    output logic              wipe,
    output logic              clear_code,
    output logic [      31:0] sweep_count,
    output logic              running,
    output logic              rings_enabled,
    output logic              bus_error,
    output logic              stuck,
    output logic [CLUSTERS:1] faults
);
  localparam int RESET = 0, CLEAR_SRF = 1, CLEAR_CODE = 2, GO = 3;
  localparam int COUNTER_CYCLES = 64;  // enough to clear the counters
  localparam int BITS = $clog2((BANK_BEATS - 1 | CODE_LINES - 1 | COUNTER_CYCLES - 1) + 1);

  logic [BITS-1:0] count, last;
  logic settling;  // the bursts from before a reset
  logic soiled;  // there may be dirty bytes, so that freeing the rows is not enough
  logic obeys, restarts, swept;

  assign last = (reset ? BITS'(COUNTER_CYCLES - 1) : '0) |
                (clear_code ? BITS'(CODE_LINES - 1) : '0) |
                (!wipe ? '0 : soiled ? BITS'(BANK_BEATS - 1) : BITS'(BANK_ROWS - 1));
  assign obeys = !running || control[RESET];
  assign restarts = obeys && (control[CLEAR_SRF] || control[CLEAR_CODE]);
  assign swept = !settling && count == last && !restarts;
  assign sweep_count = 32'(count);
  assign rings_enabled = running && !reset && !wipe && !clear_code;

  always_ff @(posedge clock) begin
    count <= swept || settling || restarts ? '0 : count + 1;
    soiled <= stored || (soiled && !cleans_everything && !(wipe && swept));
    if (swept) {reset, wipe, clear_code} <= 0;
    if (obeys && control[CLEAR_SRF] && !settling) wipe <= 1;
    if (obeys && control[CLEAR_CODE]) clear_code <= 1;
    if (settling && port_idle) {settling, wipe, clear_code, soiled} <= 4'b0111;

    if (rings_enabled && rings_empty && bursts_ended && port_idle) running <= 0;
    stuck <= rings_enabled && rings_at_rest && !rings_empty;
    bus_error <= !reset && (bus_error || error);
    faults <= reset ? '0 : faults & ~cleared_faults | new_faults;

    if (control[RESET] || bus_reset) begin
      {reset, settling} <= 2'b11;
      {wipe, running, stuck, bus_error, faults} <= 0;
    end
    if (obeys && control[GO] && !bus_reset) running <= 1;
  end
endmodule
