// The stream machine of docs/stream-machine.md. docs/board.md explains the ports.
module stream_machine #(
    // The machine description's keys, with a section's name in front. The defaults are version 1's.
    parameter int CLOCK_MHZ = 100,
    parameter int CLUSTERS = 2,
    parameter int CORES = 4,
    parameter int LOCAL_MEMORY_KIB = 16,
    parameter int INSTRUCTION_CACHE_KIB = 8,
    parameter int SRF_KIB = 128,
    parameter int SRF_WAYS = 8,
    parameter int SRF_BANKS = 8,
    parameter int DRAM_MIB = 128,
    parameter int DRAM_OUTSTANDING_BURSTS = 2,
    parameter int CYCLES_JUMP = 2,
    parameter int CYCLES_MULTIPLY = 2,
    parameter int CYCLES_DIVIDE = 34,
    parameter int CYCLES_FLOAT = 3,
    parameter int CYCLES_FLOAT_DIVIDE = 28,
    parameter int CYCLES_LOCAL_LOAD = 2,
    parameter int CYCLES_SRF_LOAD = 3,
    parameter int VERSION = 1,
    parameter int ISSUE_WIDTH = 1,
    parameter int DRAM_PORT_BITS = 32
) (
    input  logic clk,
    input  logic rst_n,  // synchronous
    output logic irq,    // a level

    // AXI4-Lite: the registers.
    input  logic [11:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic        s_axil_wready,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [11:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic [ 1:0] s_axil_rresp,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    // AXI4: the DRAM port. All bursts have the same ID.
    output logic [63:0] m_axi_awaddr,
    output logic [ 7:0] m_axi_awlen,
    output logic [ 2:0] m_axi_awsize,
    output logic [ 1:0] m_axi_awburst,
    output logic        m_axi_awvalid,
    input  logic        m_axi_awready,
    output logic [  DRAM_PORT_BITS-1:0] m_axi_wdata,
    output logic [DRAM_PORT_BITS/8-1:0] m_axi_wstrb,
    output logic        m_axi_wlast,
    output logic        m_axi_wvalid,
    input  logic        m_axi_wready,
    input  logic [ 1:0] m_axi_bresp,
    input  logic        m_axi_bvalid,
    output logic        m_axi_bready,
    output logic [63:0] m_axi_araddr,
    output logic [ 7:0] m_axi_arlen,
    output logic [ 2:0] m_axi_arsize,
    output logic [ 1:0] m_axi_arburst,
    output logic        m_axi_arvalid,
    input  logic        m_axi_arready,
    input  logic [  DRAM_PORT_BITS-1:0] m_axi_rdata,
    input  logic [ 1:0] m_axi_rresp,
    input  logic        m_axi_rlast,
    input  logic        m_axi_rvalid,
    output logic        m_axi_rready
);
  localparam int ALL_CORES = CLUSTERS * CORES;
  localparam int RINGS = 1 + CLUSTERS;
  localparam int ADDRESS_BITS = 20 + $clog2(DRAM_MIB);
  localparam int LINE_BITS = ADDRESS_BITS - 6;
  localparam int SETS = 16 * SRF_KIB / SRF_WAYS;
  localparam int BANKS = SRF_BANKS < SETS ? SRF_BANKS : SETS;  // any more would hold no set
  localparam int WAY_BITS = SRF_WAYS > 1 ? $clog2(SRF_WAYS) : 1;
  localparam int SLOT_BITS = $clog2(SETS) + WAY_BITS;
  localparam int CODE_LINES = 16 * INSTRUCTION_CACHE_KIB;
  localparam logic [1:0] OKAY = 0, INCR = 1;
  localparam int BEAT_WORDS = DRAM_PORT_BITS / 32;

  // Signals have the names of the ports that they join, and those modules explain them.
  logic bus_reset, reset, wipe, clear_code, running, rings_enabled, bus_error, stuck;
  logic [3:0] control;
  logic [CLUSTERS:1] faults, new_faults, cleared_faults;
  logic [63:12] base;
  logic [LINE_BITS:0] memory_lines;
  logic [31:5] rings_address;
  logic [31:0] writable, watchdog, sweep_count, counter_total;
  logic [4:0] counter_half;
  logic [4*CLUSTERS-1:0] fault_causes, fault_cores;
  logic [32*CLUSTERS-1:0] fault_pcs, fault_values;
  logic [8*CLUSTERS-1:0] stamps;

  logic [12*RINGS-1:0] tails;
  logic [32*RINGS-1:0] heads, descriptor_addresses;
  logic [RINGS-1:0] empty, blocked, awaits_mover, bad_descriptors, starts, finished;
  logic [RINGS-1:0] descriptor_asks, descriptor_grants, descriptor_beats;

  logic [ALL_CORES-1:0] data_requests, data_writes, data_locks, data_grants, data_ready;
  logic [ALL_CORES-1:0] data_queued, word_writes;
  logic [ALL_CORES-1:0] word_asks, word_grants, word_beats, code_asks, code_grants, code_beats;
  logic [32*ALL_CORES-1:0] data_addresses, stored_data, loaded_data, code_addresses;
  logic [32*ALL_CORES-1:0] word_addresses, word_data;
  logic [4*ALL_CORES-1:0] data_strobes, word_strobes;

  logic demand, demand_met, mover_asks, mover_granted, answered, refused, may_burst;
  logic order_map, order_fill, order_clean, order_clean_set, starts_fill, starts_write_back;
  logic released, stored, bad_address, cleans_everything, discards, burst_waiting;
  logic [LINE_BITS-1:0] demanded_line, mover_line, burst_line;
  logic [WAY_BITS-1:0] mover_way;

  logic fill_asks, fill_granted, fill_beat, write_back_asks, write_back_granted, write_back_ended;
  logic may_drain, draining, drained, fill_waits, port_idle, error_response;
  logic [SLOT_BITS-1:0] burst_slot, beat_slot;
  logic [4:0] bytes_read, bytes_written;
  logic [3:0] beat_number;
  logic [31:0] beat_data;
  logic [DRAM_PORT_BITS-1:0] fill_data, drained_data;
  logic [DRAM_PORT_BITS/8-1:0] drained_strobes;

  logic [2*ALL_CORES-1:0] retired;
  logic [ALL_CORES-1:0] hits, misses;
  logic [ALL_CORES-1:0] fetch_stalls, bank_stalls, dram_stalls, lock_stalls;
  logic [$clog2(4*ALL_CORES+1)-1:0] forwarded_bytes, cross_cluster_bytes;

  // ---- The host's side ----

  assign bus_reset = !rst_n;
  assign irq = !running || faults != 0 || bus_error || stuck;
  assign s_axil_wready = s_axil_awready;
  assign s_axil_rresp = OKAY;

  registers #(
      .MACHINE_VERSION(VERSION),
      .CLOCK_MHZ(CLOCK_MHZ),
      .CLUSTERS(CLUSTERS),
      .CORES(CORES),
      .LOCAL_KIB(LOCAL_MEMORY_KIB),
      .SRF_KIB(SRF_KIB),
      .SRF_WAYS(SRF_WAYS),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) registers (
      .status({stuck, bus_error, running}),
      .clock(clk),
      .*
  );

  supervisor #(
      .CLUSTERS  (CLUSTERS),
      .BANK_ROWS (SETS / BANKS),
      .BANK_BEATS(256 * SRF_KIB / BANKS / BEAT_WORDS),
      .CODE_LINES(CODE_LINES)
  ) supervisor (
      .rings_empty(&empty),
      .rings_at_rest(&(empty | blocked)),
      .bursts_ended(!burst_waiting && !draining),
      .error(error_response || bad_address || bad_descriptors != 0),
      .clock(clk),
      .*
  );

  // ---- The rings and what they feed ----

  for (genvar r = 0; r < RINGS; r++) begin : rings
    descriptor_ring #(
        .RINGS(RINGS),
        .NUMBER(r),
        .ADDRESS_BITS(ADDRESS_BITS)
    ) ring (
        .enabled(rings_enabled && (RINGS'({faults, 1'b0}) >> r) % 2 == 0),
        .tail(tails[12*r+:12]),
        .head(heads[32*r+:32]),
        .empty(empty[r]),
        .blocked(blocked[r]),
        .awaits_mover(awaits_mover[r]),
        .bad_descriptor(bad_descriptors[r]),
        .read_asks(descriptor_asks[r]),
        .read_address(descriptor_addresses[32*r+:32]),
        .read_granted(descriptor_grants[r]),
        .beat_valid(descriptor_beats[r]),
        .beat_number(beat_number[2:0]),
        .start(starts[r]),
        .finished(finished[r]),
        .clock(clk),
        .*
    );
  end

  mover #(
      .ADDRESS_BITS(ADDRESS_BITS),
      .SETS(SETS),
      .WAYS(SRF_WAYS),
      .OUTSTANDING_BURSTS(DRAM_OUTSTANDING_BURSTS),
      .CAN_DISCARD(VERSION >= 2),
      .PIPELINED(ISSUE_WIDTH == 2)
  ) mover (
      .beat_valid(descriptor_beats[0]),
      .beat_number(beat_number[2:0]),
      .start(starts[0]),
      .finished(finished[0]),
      .asks(mover_asks),
      .line(mover_line),
      .way(mover_way),
      .granted(mover_granted),
      .fill_ended(fill_beat && !fill_waits && beat_number == 4'(16 / BEAT_WORDS - 1)),
      .clock(clk),
      .*
  );

  for (genvar c = 0; c < CLUSTERS; c++) begin : clusters
    localparam int FIRST = c * CORES;
    assign fault_causes[4*c+3] = 0;

    cluster #(
        .CORES(CORES),
        .ISSUE_WIDTH(ISSUE_WIDTH),
        .LOCAL_KIB(LOCAL_MEMORY_KIB),
        .CODE_KIB(INSTRUCTION_CACHE_KIB),
        .ADDRESS_BITS(ADDRESS_BITS),
        .JUMP_CYCLES(CYCLES_JUMP),
        .MULTIPLY_CYCLES(CYCLES_MULTIPLY),
        .DIVIDE_CYCLES(CYCLES_DIVIDE),
        .FLOAT_CYCLES(CYCLES_FLOAT),
        .FLOAT_DIVIDE_CYCLES(CYCLES_FLOAT_DIVIDE),
        .LOCAL_LOAD_CYCLES(CYCLES_LOCAL_LOAD)
    ) cluster (
        .memory_bytes(32'({memory_lines, 6'b0})),
        .clear_line(sweep_count[$clog2(CODE_LINES)-1:0]),
        .descriptor_beat(descriptor_beats[1+c]),
        .beat_number(beat_number[2:0]),
        .start(starts[1+c]),
        .finished(finished[1+c]),
        .stamp(stamps[8*c+:8]),
        .faulted(new_faults[1+c]),
        .fault_cause(fault_causes[4*c+:3]),
        .fault_core(fault_cores[4*c+:4]),
        .fault_pc(fault_pcs[32*c+:32]),
        .fault_value(fault_values[32*c+:32]),
        .data_requests(data_requests[FIRST+:CORES]),
        .data_writes(data_writes[FIRST+:CORES]),
        .data_locks(data_locks[FIRST+:CORES]),
        .data_addresses(data_addresses[32*FIRST+:32*CORES]),
        .data_strobes(data_strobes[4*FIRST+:4*CORES]),
        .stored_data(stored_data[32*FIRST+:32*CORES]),
        .data_grants(data_grants[FIRST+:CORES]),
        .data_ready(data_ready[FIRST+:CORES]),
        .data_queued(data_queued[FIRST+:CORES]),
        .loaded_data(loaded_data[32*FIRST+:32*CORES]),
        .code_asks(code_asks[FIRST+:CORES]),
        .code_addresses(code_addresses[32*FIRST+:32*CORES]),
        .code_grants(code_grants[FIRST+:CORES]),
        .code_beats(code_beats[FIRST+:CORES]),
        .retired(retired[2*FIRST+:2*CORES]),
        .fetch_stalls(fetch_stalls[FIRST+:CORES]),
        .clock(clk),
        .*
    );
  end

  // ---- Memory ----

  srf #(
      .CLUSTERS(CLUSTERS),
      .CORES(CORES),
      .SETS(SETS),
      .WAYS(SRF_WAYS),
      .BANKS(BANKS),
      .ADDRESS_BITS(ADDRESS_BITS),
      .PIPELINED(CYCLES_SRF_LOAD > 3),
      .QUEUED(ISSUE_WIDTH == 2),
      .BEAT_WORDS(BEAT_WORDS)
  ) srf (
      .wipe_count(sweep_count),
      .clock(clk),
      .*
  );

  assign {m_axi_araddr, m_axi_arlen, m_axi_arsize} = {m_axi_awaddr, m_axi_awlen, m_axi_awsize};
  assign {m_axi_arburst, m_axi_awburst} = {INCR, INCR};
  assign m_axi_bready = 1;

  dram_port #(
      .CORES(ALL_CORES),
      .RINGS(RINGS),
      .ADDRESS_BITS(ADDRESS_BITS),
      .SLOT_BITS(SLOT_BITS),
      .BEAT_WORDS(BEAT_WORDS),
      .PIPELINED(ISSUE_WIDTH == 2)
  ) dram_port (
      .halt(reset || bus_error),
      .idle(port_idle),
      .address(m_axi_awaddr),
      .length(m_axi_awlen),
      .size(m_axi_awsize),
      .clock(clk),
      .*
  );

  counters #(
      .CLUSTERS(CLUSTERS),
      .CORES(ALL_CORES),
      .BEAT_BYTES(4 * BEAT_WORDS)
  ) counters (
      .jobs(starts[CLUSTERS:1]),
      .prefetch_stalls(CLUSTERS'((blocked & awaits_mover) >> 1)),
      .dependence_stalls(CLUSTERS'((blocked & ~awaits_mover) >> 1)),
      .clock(clk),
      .*
  );
endmodule
