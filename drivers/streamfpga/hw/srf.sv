// The stream register file: its banks, the cores' ports, the lock of the atomics, and the two paths
// between the banks and the DRAM port. Vectors have a lane for each core of the machine.
module srf #(
    parameter  int CLUSTERS = 2,
    parameter  int CORES = 4,
    parameter  int SETS = 256,
    parameter  int WAYS = 8,
    parameter  int BANKS = 8,  // at most SETS
    parameter  int ADDRESS_BITS = 27,
    parameter  bit PIPELINED = 0,
    parameter  bit QUEUED = 0,  // the cores issue two instructions. Needs PIPELINED
    parameter  int BEAT_WORDS = 1,
    localparam int PORTS = CLUSTERS * CORES,
    localparam int LINE_BITS = ADDRESS_BITS - 6,
    localparam int SET_BITS = $clog2(SETS),
    localparam int WAY_BITS = WAYS > 1 ? $clog2(WAYS) : 1,
    localparam int SLOT_BITS = SET_BITS + WAY_BITS,
    localparam int BYTE_BITS = $clog2(4 * PORTS + 1)
) (
    input logic clock,
    input logic bus_reset,
    input logic reset,  // lets the bursts under way finish

    // Frees a row of each bank, and marks a beat clean. The rows come first in the count.
    input logic        wipe,
    input logic [31:0] wipe_count,

    // The cores; stream_core.sv has the protocol.
    input  logic [     PORTS-1:0] data_requests,
    input  logic [     PORTS-1:0] data_writes,
    input  logic [     PORTS-1:0] data_locks,
    input  logic [  32*PORTS-1:0] data_addresses,
    input  logic [   4*PORTS-1:0] data_strobes,
    input  logic [  32*PORTS-1:0] stored_data,
    output logic [     PORTS-1:0] data_grants,
    output logic [     PORTS-1:0] data_ready,
    output logic [     PORTS-1:0] data_queued,
    output logic [  32*PORTS-1:0] loaded_data,
    input  logic [8*CLUSTERS-1:0] stamps,

    // The mover; mover.sv has the protocol.
    output logic                 demand,
    output logic [LINE_BITS-1:0] demanded_line,
    input  logic                 demand_met,
    input  logic                 mover_asks,
    input  logic [LINE_BITS-1:0] mover_line,
    input  logic [ WAY_BITS-1:0] mover_way,
    input  logic                 order_map,
    input  logic                 order_fill,
    input  logic                 order_clean,
    input  logic                 order_clean_set,
    input  logic                 discards,
    input  logic                 may_burst,
    output logic                 burst_waiting,
    output logic                 mover_granted,
    output logic                 answered,
    output logic                 refused,
    output logic                 starts_fill,
    output logic                 starts_write_back,
    output logic                 released,

    // The DRAM port; dram_port.sv has the protocol.
    output logic [    PORTS-1:0] word_asks,
    output logic [    PORTS-1:0] word_writes,
    output logic [ 32*PORTS-1:0] word_addresses,
    output logic [  4*PORTS-1:0] word_strobes,
    output logic [ 32*PORTS-1:0] word_data,
    input  logic [    PORTS-1:0] word_grants,
    input  logic [    PORTS-1:0] word_beats,
    output logic                 fill_asks,
    output logic                 write_back_asks,
    output logic [LINE_BITS-1:0] burst_line,
    output logic [SLOT_BITS-1:0] burst_slot,
    input  logic                 fill_granted,
    input  logic                 write_back_granted,
    input  logic                 fill_beat,
    output logic                 fill_waits,
    input  logic [SLOT_BITS-1:0] beat_slot,
    input  logic [          3:0] beat_number,
    input  logic [         31:0] beat_data,
    input  logic                 may_drain,
    output logic                 draining,
    output logic                 drained,

    input  logic [32*BEAT_WORDS-1:0] fill_data,
    output logic [32*BEAT_WORDS-1:0] drained_data,
    output logic [ 4*BEAT_WORDS-1:0] drained_strobes,

    // Events.
    output logic             stored,
    output logic [PORTS-1:0] hits,
    output logic [PORTS-1:0] misses,
    output logic [PORTS-1:0] bank_stalls,
    output logic [PORTS-1:0] dram_stalls,
    output logic [PORTS-1:0] lock_stalls,
    output logic [BYTE_BITS-1:0] forwarded_bytes,
    output logic [BYTE_BITS-1:0] cross_cluster_bytes
);
  localparam int PORT_BITS = PORTS > 1 ? $clog2(PORTS) : 1;
  localparam int BANK_BITS = BANKS > 1 ? $clog2(BANKS) : 1;
  localparam int ROWS = SETS / BANKS;
  localparam int ROW_BITS = ROWS > 1 ? $clog2(ROWS) : 1;
  // The SRF may be as large as the memory, and then one bit of the set stands in for the tag.
  localparam int TAG_BITS = LINE_BITS > SET_BITS ? LINE_BITS - SET_BITS : 1;

  // A line's tag is its upper bits. With the set, they give back the lower ones.
  function automatic logic [SET_BITS-1:0] set_of(input logic [LINE_BITS-1:0] line);
    set_of = SET_BITS'(line) + SET_BITS'(line >> SET_BITS);
  endfunction

  function automatic logic [LINE_BITS-1:0] line_of(input logic [TAG_BITS-1:0] tag,
                                                   input logic [SET_BITS-1:0] set);
    line_of = LINE_BITS'(tag) << SET_BITS;
    line_of[SET_BITS-1:0] = set - SET_BITS'(line_of >> SET_BITS);
  endfunction

  function automatic logic [BANK_BITS-1:0] bank_of(input logic [SET_BITS-1:0] set);
    bank_of = BANKS == 1 ? '0 : BANK_BITS'(set) ^ BANK_BITS'(set >> BANK_BITS) ^
                                BANK_BITS'(set >> 2 * BANK_BITS);
  endfunction

  function automatic logic [ROW_BITS-1:0] row_of(input logic [SET_BITS-1:0] set);
    row_of = ROW_BITS'(set >> $clog2(BANKS));
  endfunction

  // What the banks answer. See srf_bank.sv.
  logic [BANKS-1:0] bank_hit, bank_busy, bank_refused, bank_present, bank_released, bank_stored;
  logic [BANKS-1:0] bank_fills, bank_writes_back, bank_takes_mover, bank_drains, bank_across;
  logic [BANKS-1:0] bank_takes_fill;
  wire [PORTS-1:0] bank_grants[BANKS];
  wire [WAY_BITS-1:0] bank_way[BANKS];
  wire [TAG_BITS-1:0] bank_old_tag[BANKS];
  wire [31:0] bank_word[BANKS];
  wire [32*BEAT_WORDS-1:0] bank_beat[BANKS];
  wire [4*BEAT_WORDS-1:0] bank_dirty_bytes[BANKS];
  wire [BEAT_WORDS-1:0] bank_present_words[BANKS], bank_forwarded_words[BANKS];
  logic [3*BANKS-1:0] bank_forwarded;

  // ---- The cores ----

  logic [PORTS-1:0] port_asks, port_writes, port_confirms, demands, demands_met, unused_releases;
  logic [PORTS-1:0] port_forwards, port_across;  // of a load that shares a look-up
  logic [32*PORTS-1:0] port_rows, port_addresses, port_data;
  logic [4*PORTS-1:0] port_strobes;
  logic [PORT_BITS-1:0] lock_owner, demander;
  wire [BANK_BITS-1:0] port_bank[PORTS];

  arbiter #(
      .CLIENTS(PORTS)
  ) lock (
      .clock,
      .reset,
      .requests(data_locks),
      .take(!data_locks[lock_owner]),
      .choice(lock_owner),
      .grants(unused_releases)
  );

  arbiter #(
      .CLIENTS(PORTS)
  ) demanders (
      .clock,
      .reset,
      .requests(demands),
      .take(demand_met),
      .choice(demander),
      .grants(demands_met)
  );

  assign demand = demands != 0;

  // The mover turns to a demand a cycle after it has come.
  delay #(
      .WIDTH (LINE_BITS),
      .CYCLES(QUEUED ? 1 : 0)
  ) demanded (
      .clock,
      .now(LINE_BITS'(word_addresses[32*demander+:32] >> 6)),
      .earlier(demanded_line)
  );

  for (genvar p = 0; p < PORTS; p++) begin : ports
    logic [SET_BITS-1:0] set;
    logic [BANK_BITS-1:0] bank, a_bank, b_bank, c_bank;
    logic [ROW_BITS-1:0] row, a_row;
    logic [31:0] address, data, b_address, b_data, c_address, c_data, word;
    logic [3:0] strobes, b_strobes, c_strobes;
    logic request, write, grant, ready, from_dram, asks, granted, hit, busy, present;
    logic b_write, c_write, c_valid, dram_asks, dram_granted, dram_ready;
    logic counts_hit, counts_miss, stalled_by_bank, stalled_by_dram;

    assign {write, address} = {data_writes[p], data_addresses[32*p+:32]};
    assign {strobes, data} = {data_strobes[4*p+:4], stored_data[32*p+:32]};
    assign set = set_of(address[6+:LINE_BITS]);
    assign {bank, row} = {bank_of(set), row_of(set)};
    assign lock_stalls[p] = data_locks[p] && lock_owner != p;
    assign request = data_requests[p] && !lock_stalls[p];
    assign {data_grants[p], data_ready[p]} = {grant, ready};
    assign loaded_data[32*p+:32] = from_dram ? beat_data : word;

    assign {port_asks[p], port_bank[p], port_rows[32*p+:32]} = {asks, a_bank, 32'(a_row)};
    assign granted = bank_grants[a_bank][p];
    assign {port_writes[p], port_addresses[32*p+:32]} = {b_write, b_address};
    assign {port_strobes[4*p+:4], port_data[32*p+:32]} = {b_strobes, b_data};
    assign {hit, busy} = {bank_hit[b_bank], bank_busy[b_bank]};
    assign port_confirms[p] = c_valid;

    assign word_asks[p] = dram_asks;
    assign {word_writes[p], word_addresses[32*p+:32]} = {c_write, c_address};
    assign {word_strobes[4*p+:4], word_data[32*p+:32]} = {c_strobes, c_data};
    assign {dram_granted, dram_ready} = {word_grants[p], word_beats[p]};
    assign {hits[p], misses[p]} = {counts_hit, counts_miss};
    assign {bank_stalls[p], dram_stalls[p]} = {stalled_by_bank, stalled_by_dram};

    if (QUEUED) begin : queued
      logic [34*BEAT_WORDS:0] offer, last_offer;
      logic [32*BEAT_WORDS-1:0] beat;
      logic [BEAT_WORDS-1:0] present_words, forwarded_words;
      logic [1:0] place;
      logic c_shares, unused;

      // It takes the whole beat, and keeps it for the loads that share the look-up.
      assign unused = ^bank_word[c_bank];
      assign offer = c_shares ? last_offer : {
        bank_across[c_bank], bank_forwarded_words[c_bank], bank_present_words[c_bank],
        bank_beat[c_bank]
      };
      always_ff @(posedge clock) last_offer <= offer;
      assign {port_across[p], forwarded_words, present_words, beat} = offer;
      assign place = c_address[3:2] & 2'(BEAT_WORDS - 1);
      assign word = beat[32*place+:32];
      assign present = c_shares ? 1'(present_words >> place) : bank_present[c_bank];
      assign port_forwards[p] = c_valid && c_shares && 1'(forwarded_words >> place);

      srf_queue #(
          .ADDRESS_BITS(ADDRESS_BITS),
          .BANK_BITS(BANK_BITS),
          .ROW_BITS(ROW_BITS),
          .BEAT_WORDS(BEAT_WORDS)
      ) queue (
          .lock(data_locks[p]),
          .queued(data_queued[p]),
          .demands(demands[p]),
          .demand_met(demands_met[p]),
          .fill_started(starts_fill),
          .*
      );
    end else begin : single
      logic unused;

      // The core holds its one access through all stages.
      assign {a_bank, a_row, b_bank} = {bank, row, bank};
      assign {b_write, b_address, b_strobes, b_data} = {write, address, strobes, data};
      assign {c_write, c_address, c_strobes, c_data} = {write, address, strobes, data};
      assign {c_valid, data_queued[p]} = 2'b10;
      assign {word, present} = {bank_word[c_bank], bank_present[c_bank]};
      assign {port_forwards[p], port_across[p]} = 0;
      assign unused = ^{bank_present_words[c_bank], bank_forwarded_words[c_bank]};
      always_ff @(posedge clock) c_bank <= bank;

      srf_port #(
          .PIPELINED (PIPELINED),
          .PLACE_BITS(BANK_BITS + 4)
      ) port (
          .place({bank, address[5:2]}),
          .demands(demands[p]),
          .demand_met(demands_met[p]),
          .fill_started(starts_fill),
          .*
      );
    end
  end

  // ---- The mover, and the burst that it has started last ----

  logic [SET_BITS-1:0] mover_set;
  logic [BANK_BITS-1:0] mover_bank;
  logic mover_just_granted;
  logic discard_asks, discard_granted;  // a write-back that is drained, but goes nowhere

  assign mover_set = set_of(mover_line);
  assign mover_bank = bank_of(mover_set);
  assign mover_granted = bank_takes_mover != 0;
  assign answered = PIPELINED ? mover_just_granted : mover_granted;
  assign refused = bank_refused[mover_bank];
  assign starts_fill = bank_fills != 0;
  assign starts_write_back = bank_writes_back != 0;
  assign burst_waiting = fill_asks || write_back_asks || discard_asks;
  assign discard_granted = discard_asks && !draining;

  always_ff @(posedge clock) begin
    mover_just_granted <= mover_granted;
    fill_asks <= starts_fill || (fill_asks && !fill_granted);
    write_back_asks <= (starts_write_back && !discards) || (write_back_asks && !write_back_granted);
    discard_asks <= (starts_write_back && discards) || (discard_asks && !discard_granted);
    if (reset) {fill_asks, write_back_asks, discard_asks} <= 0;
    if (starts_fill || starts_write_back) begin
      burst_line <= starts_fill ? mover_line : line_of(bank_old_tag[mover_bank], mover_set);
      burst_slot <= {mover_set, bank_way[mover_bank]};
    end
  end

  // ---- Fills and write-backs ----

  logic [SET_BITS-1:0] fill_set, drain_set;
  logic [WAY_BITS-1:0] drain_way;
  logic [BANK_BITS-1:0] drain_bank, last_drain_bank, drained_bank;
  logic [3:0] drain_beat;
  logic [32*BEAT_WORDS-1:0] last_fill_data;
  logic starts_drain, drains, ends_drain, discarding, just_drained;

  assign fill_set = beat_slot[WAY_BITS+:SET_BITS];
  assign fill_waits = fill_beat && bank_takes_fill == 0;
  assign drain_bank = bank_of(drain_set);
  assign drains = draining && bank_drains != 0;
  assign starts_drain = write_back_granted || discard_granted;
  assign ends_drain = drains && drain_beat == 4'(16 / BEAT_WORDS - 1);
  assign drained_data = bank_beat[drained_bank];
  assign drained_strobes = bank_dirty_bytes[drained_bank];

  always_ff @(posedge clock) begin
    if (starts_drain) {drain_set, drain_way, discarding} <= {burst_slot, discard_granted};
    draining <= starts_drain || (draining && !ends_drain);
    drain_beat <= ends_drain ? '0 : drain_beat + 4'(drains);
    {just_drained, last_drain_bank} <= {drains && !discarding, drain_bank};
    drained <= PIPELINED ? just_drained : drains && !discarding;
    drained_bank <= PIPELINED ? last_drain_bank : drain_bank;
    last_fill_data <= fill_data;
    if (bus_reset) {draining, drain_beat} <= 0;
  end

  // ---- The banks ----

  for (genvar b = 0; b < BANKS; b++) begin : banks
    logic [PORTS-1:0] chosen_by;
    logic [1:0] place;
    assign bank_word[b] = bank_beat[b][32*place+:32];
    for (genvar p = 0; p < PORTS; p++) begin : ports
      assign chosen_by[p] = port_bank[p] == b;
    end

    srf_bank #(
        .CLUSTERS(CLUSTERS),
        .CORES(CORES),
        .ROWS(ROWS),
        .WAYS(WAYS),
        .TAG_BITS(TAG_BITS),
        .ADDRESS_BITS(ADDRESS_BITS),
        .PIPELINED(PIPELINED),
        .QUEUED(QUEUED),
        .BEAT_WORDS(BEAT_WORDS)
    ) bank (
        .clock,
        .reset,
        .port_asks(port_asks & chosen_by),
        .port_rows,
        .port_grants(bank_grants[b]),
        .port_writes,
        .port_addresses,
        .port_strobes,
        .port_data,
        .port_confirms,
        .stamps,
        .fill_asks(fill_beat && bank_of(fill_set) == b),
        .fill_row(row_of(fill_set)),
        .fill_way(beat_slot[WAY_BITS-1:0]),
        .fill_beat(beat_number),
        .fill_data(PIPELINED ? last_fill_data : fill_data),
        .fill_granted(bank_takes_fill[b]),
        .drain_asks(wipe || (draining && may_drain && drain_bank == b)),
        .drain_row(wipe ? ROW_BITS'(wipe_count % ROWS) : row_of(drain_set)),
        .drain_way(wipe ? WAY_BITS'(wipe_count / ROWS % WAYS) : drain_way),
        .drain_beat(wipe ? 4'(wipe_count / ROWS / WAYS) : drain_beat),
        .wipe,
        .drain_granted(bank_drains[b]),
        .mover_asks(mover_asks && mover_bank == b),
        .mover_row(row_of(mover_set)),
        .mover_tag(mover_line[LINE_BITS-1-:TAG_BITS]),
        .mover_way,
        .order_map,
        .order_fill,
        .order_clean,
        .order_clean_set,
        .may_burst,
        .mover_granted(bank_takes_mover[b]),
        .hit(bank_hit[b]),
        .busy(bank_busy[b]),
        .way(bank_way[b]),
        .old_tag(bank_old_tag[b]),
        .refused(bank_refused[b]),
        .starts_fill(bank_fills[b]),
        .starts_write_back(bank_writes_back[b]),
        .c_word(place),
        .present_words(bank_present_words[b]),
        .forwarded_words(bank_forwarded_words[b]),
        .beat(bank_beat[b]),
        .dirty_bytes(bank_dirty_bytes[b]),
        .present(bank_present[b]),
        .released(bank_released[b]),
        .stored(bank_stored[b]),
        .forwarded_bytes(bank_forwarded[3*b+:3]),
        .across_clusters(bank_across[b])
    );
  end

  assign released = bank_released != 0;
  assign stored   = bank_stored != 0;

  always_comb begin
    forwarded_bytes = 0;
    cross_cluster_bytes = 0;
    for (int b = 0; b < BANKS; b++) begin
      forwarded_bytes += BYTE_BITS'(bank_forwarded[3*b+:3]);
      cross_cluster_bytes += bank_across[b] ? BYTE_BITS'(bank_forwarded[3*b+:3]) : '0;
    end
    for (int p = 0; p < PORTS; p++) begin
      forwarded_bytes += BYTE_BITS'({port_forwards[p], 2'b0});
      cross_cluster_bytes += BYTE_BITS'({port_forwards[p] && port_across[p], 2'b0});
    end
  end
endmodule
