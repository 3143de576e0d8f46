// The cores that share a job, with its barrier, its watchdog and its fault.
module cluster #(
    parameter int CORES = 4,
    parameter int ISSUE_WIDTH = 1,
    parameter int LOCAL_KIB = 16,
    parameter int CODE_KIB = 8,
    parameter int ADDRESS_BITS = 27,
    parameter int JUMP_CYCLES = 2,
    parameter int MULTIPLY_CYCLES = 2,
    parameter int DIVIDE_CYCLES = 34,
    parameter int FLOAT_CYCLES = 3,
    parameter int FLOAT_DIVIDE_CYCLES = 28,
    parameter int LOCAL_LOAD_CYCLES = 2
) (
    input logic        clock,
    input logic        reset,
    input logic [31:0] memory_bytes,
    input logic [31:0] writable,
    input logic [31:0] watchdog,

    input logic                             clear_code,
    input logic [$clog2(CODE_KIB * 16)-1:0] clear_line,

    // The descriptor as it arrives, and its ring.
    input  logic        descriptor_beat,
    input  logic [ 2:0] beat_number,
    input  logic [31:0] beat_data,
    input  logic        start,
    output logic        finished,
    output logic [ 7:0] stamp,

    // `faulted` comes with `finished`. The others are valid from then until the next start.
    output logic        faulted,
    output logic [ 2:0] fault_cause,
    output logic [ 3:0] fault_core,
    output logic [31:0] fault_pc,
    output logic [31:0] fault_value,

    // A lane for each core; stream_core.sv has the protocol.
    output logic [   CORES-1:0] data_requests,
    output logic [   CORES-1:0] data_writes,
    output logic [   CORES-1:0] data_locks,
    output logic [32*CORES-1:0] data_addresses,
    output logic [ 4*CORES-1:0] data_strobes,
    output logic [32*CORES-1:0] stored_data,
    input  logic [   CORES-1:0] data_grants,
    input  logic [   CORES-1:0] data_ready,
    input  logic [   CORES-1:0] data_queued,
    input  logic [32*CORES-1:0] loaded_data,
    output logic [   CORES-1:0] code_asks,
    output logic [32*CORES-1:0] code_addresses,
    input  logic [   CORES-1:0] code_grants,
    input  logic [   CORES-1:0] code_beats,
    output logic [ 2*CORES-1:0] retired,
    output logic [   CORES-1:0] fetch_stalls
);
  localparam int CORE_BITS = CORES > 1 ? $clog2(CORES) : 1;
  localparam logic [2:0] WATCHDOG = 7;

  logic [31:0] job;
  logic [31:0] age;  // reaches all ones at the limit, since counting up is cheaper than down
  logic [CORES-1:0] at_work, failing;
  logic [CORE_BITS-1:0] culprit;
  logic active, stop, overdue, timed_out;
  wire [2:0] causes[CORES];
  wire [31:0] pcs[CORES];
  wire [31:0] values[CORES];

  assign overdue = &age && at_work != 0;
  assign finished = active && at_work == 0;
  assign faulted = finished && (stop || failing != 0);
  assign fault_cause = timed_out ? WATCHDOG : causes[culprit];
  assign fault_core = 4'(culprit);
  assign fault_pc = pcs[culprit];
  assign fault_value = timed_out ? watchdog : values[culprit];

  always_ff @(posedge clock) begin
    if (descriptor_beat && beat_number == 0) stamp <= beat_data[31:24];
    if (descriptor_beat && beat_number == 3) job <= beat_data;
    age <= active ? age + 1 : ~watchdog;

    if (active && !stop && (failing != 0 || overdue)) begin
      stop <= 1;
      timed_out <= failing == 0;
      for (int n = CORES - 1; n >= 0; n--)
        if (failing != 0 ? failing[n] : at_work[n]) culprit <= CORE_BITS'(n);
    end
    if (start) active <= 1;
    if (finished || reset) {active, stop} <= 0;
  end

  for (genvar i = 0; i < CORES; i++) begin : cores
    logic [31:0] pc, fault_value_of_core, data_address, data_out, data_in, code_address;
    logic [7:0] index;
    logic [3:0] data_bytes;
    logic [2:0] cause;
    logic running, data_request, data_write, data_lock, data_grant;
    logic code_request, code_grant, code_ready, fetch_stalled;

    assign index = 8'(i);
    assign {at_work[i], failing[i], fetch_stalls[i]} = {running, cause != 0, fetch_stalled};
    assign {causes[i], pcs[i], values[i]} = {cause, pc, fault_value_of_core};
    assign {data_requests[i], data_writes[i], data_locks[i]} =
        {data_request, data_write, data_lock};
    assign {data_addresses[32*i+:32], data_strobes[4*i+:4]} = {data_address, data_bytes};
    assign stored_data[32*i+:32] = data_out;
    assign {data_grant, data_in} = {data_grants[i], loaded_data[32*i+:32]};
    assign {code_asks[i], code_addresses[32*i+:32]} = {code_request, code_address};
    assign {code_grant, code_ready} = {code_grants[i], code_beats[i]};

    if (ISSUE_WIDTH == 2) begin : dual
      dual_issue_core #(
          .LOCAL_KIB(LOCAL_KIB),
          .CODE_KIB(CODE_KIB),
          .ADDRESS_BITS(ADDRESS_BITS)
      ) core (
          .fault_value(fault_value_of_core),
          .data_ready(data_ready[i]),
          .data_queued(data_queued[i]),
          .code_in(beat_data),
          .retired(retired[2*i+:2]),
          .*
      );
    end else begin : single
      logic unused;
      assign unused = data_queued[i];
      assign retired[2*i+1] = 1'b0;

      stream_core #(
          .LOCAL_KIB(LOCAL_KIB),
          .CODE_KIB(CODE_KIB),
          .ADDRESS_BITS(ADDRESS_BITS),
          .JUMP_CYCLES(JUMP_CYCLES),
          .MULTIPLY_CYCLES(MULTIPLY_CYCLES),
          .DIVIDE_CYCLES(DIVIDE_CYCLES),
          .FLOAT_CYCLES(FLOAT_CYCLES),
          .FLOAT_DIVIDE_CYCLES(FLOAT_DIVIDE_CYCLES),
          .LOCAL_LOAD_CYCLES(LOCAL_LOAD_CYCLES)
      ) core (
          .fault_value(fault_value_of_core),
          .data_ready(data_ready[i]),
          .code_in(beat_data),
          .retired(retired[2*i]),
          .*
      );
    end
  end

  if (ISSUE_WIDTH == 2 && (JUMP_CYCLES != 3 || MULTIPLY_CYCLES != 5 || DIVIDE_CYCLES != 35 ||
      FLOAT_CYCLES != 5 || FLOAT_DIVIDE_CYCLES != 31 || LOCAL_LOAD_CYCLES != 2)) begin : refused
    $error("a dual-issue core has the `cycles` of the default machine");
  end
endmodule
