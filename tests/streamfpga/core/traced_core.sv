// A core, with registers that show what it did in the last cycle.
module traced_core #(
    parameter int ISSUE_WIDTH = 1,
    parameter int LOCAL_KIB = 16,
    parameter int CODE_KIB = 8,
    parameter int ADDRESS_BITS = 31,
    parameter int JUMP_CYCLES = 2,
    parameter int MULTIPLY_CYCLES = 2,
    parameter int DIVIDE_CYCLES = 34,
    parameter int FLOAT_CYCLES = 3,
    parameter int FLOAT_DIVIDE_CYCLES = 28,
    parameter int LOCAL_LOAD_CYCLES = 2
) (
    input logic clock, reset, start, stop, clear_code,
    input logic data_grant, data_ready, data_queued, code_grant, code_ready,
    input logic [31:0] job, memory_bytes, writable, data_in, code_in,
    input logic [7:0] index,
    input logic [$clog2(CODE_KIB * 16)-1:0] clear_line,

    output logic running, data_request, data_write, data_lock, code_request, fetch_stalled,
    output logic [31:0] pc, fault_value, data_address, data_out, code_address,
    output logic [3:0] data_bytes,
    output logic [2:0] cause,

    // By lane. A single-issue core has only the first, which is the one that accesses memory.
    output logic [1:0] trace_retired,
    output logic [9:0] trace_destinations,
    output logic trace_swapped,  // the second lane's instruction is the older
    output logic trace_began,  // the first lane's instruction
    output logic [31:0] trace_pc,

    output logic [19:0] trace_written_registers,  // 0 for a port that wrote none
    output logic [127:0] trace_written_values,
    output logic [31:0] trace_local_offset, trace_local_data,
    output logic [3:0] trace_local_bytes
);
  if (ISSUE_WIDTH == 2) begin : kind
    logic [1:0] retired;

    dual_issue_core #(
        .LOCAL_KIB(LOCAL_KIB),
        .CODE_KIB(CODE_KIB),
        .ADDRESS_BITS(ADDRESS_BITS)
    ) core (
        .*
    );

    always_ff @(posedge clock) begin
      trace_retired <= retired;
      trace_destinations <= {core.float_rd, core.access_rd};
      trace_swapped <= core.swapped;
      trace_began <= core.accesses ? core.access.begins : core.executing[0];
      trace_pc <= core.lane_pc;
      trace_written_registers <= core.written_registers;
      trace_written_values <= core.written_values;
    end
  end else begin : kind
    logic retired;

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
        .*
    );

    always_ff @(posedge clock) begin
      trace_retired <= 2'(retired);
      trace_destinations <= core.writes_rd ? 10'(core.rd) : 0;
      trace_swapped <= 0;
      trace_began <= core.first;
      trace_pc <= pc;
      trace_written_registers <= core.writes ? 20'(core.rd) : 0;
      trace_written_values <= 128'(core.result);
    end
  end

  always_ff @(posedge clock) begin
    trace_local_bytes <= kind.core.access.writes_local ? kind.core.access.lanes : 0;
    trace_local_offset <= {kind.core.access.offset, 2'b00};
    trace_local_data <= kind.core.access.stored;
  end
endmodule
