// One bank of the SRF, with its part of the crossbar. A row is one of its sets.
//
// Each cycle one operation enters a pipeline of three stages, and never stalls there:
//   a  arbitrate: a beat of a fill, the mover, a beat of a write-back, then the cores;
//      but a core that has lost to a beat goes before the next
//   b  look up and update the row's flags, and read the data
//   c  write the data
// Flags change in stage b alone, so that every operation sees all earlier ones. Stages a and b
// share a cycle unless PIPELINED is set, which allows a faster clock and tags in block RAM.
//
// Its memory is as wide as a beat of the DRAM port, so a burst takes a cycle for each beat.
//
// A slot is busy from the mover's decision to fill it or write it back until the last beat of that
// burst has passed. Nobody else uses it meanwhile.
module srf_bank #(
    parameter  int CLUSTERS = 2,
    parameter  int CORES = 4,
    parameter  int ROWS = 32,
    parameter  int WAYS = 8,
    parameter  int TAG_BITS = 13,
    parameter  int ADDRESS_BITS = 27,
    parameter  bit PIPELINED = 0,
    parameter  bit QUEUED = 0,  // the ports are srf_queues
    parameter  int BEAT_WORDS = 1,
    localparam int PORTS = CLUSTERS * CORES,
    localparam int ROW_BITS = ROWS > 1 ? $clog2(ROWS) : 1,
    localparam int WAY_BITS = WAYS > 1 ? $clog2(WAYS) : 1
) (
    input logic clock,
    input logic reset,

    // The cores' ports. They give the row in stage a and the rest in stage b.
    input  logic [     PORTS-1:0] port_asks,
    input  logic [  32*PORTS-1:0] port_rows,
    output logic [     PORTS-1:0] port_grants,
    input  logic [     PORTS-1:0] port_writes,
    input  logic [  32*PORTS-1:0] port_addresses,
    input  logic [   4*PORTS-1:0] port_strobes,
    input  logic [  32*PORTS-1:0] port_data,
    input  logic [     PORTS-1:0] port_confirms,  // in stage c: the access is not cancelled
    input  logic [8*CLUSTERS-1:0] stamps,

    // A beat of a fill. Its data comes in stage b.
    input  logic                fill_asks,
    input  logic [ROW_BITS-1:0] fill_row,
    input  logic [WAY_BITS-1:0] fill_way,
    input  logic [         3:0] fill_beat,
    output logic                fill_granted,

    input logic [32*BEAT_WORDS-1:0] fill_data,

    // A write-back drains a beat: reads it and marks it clean. `wipe` also frees the row.
    input  logic                drain_asks,
    input  logic [ROW_BITS-1:0] drain_row,
    input  logic [WAY_BITS-1:0] drain_way,
    input  logic [         3:0] drain_beat,
    input  logic                wipe,
    output logic                drain_granted,

    // The mover's order, which stands through stage b. mover.sv explains it.
    input  logic                mover_asks,
    input  logic [ROW_BITS-1:0] mover_row,
    input  logic [TAG_BITS-1:0] mover_tag,
    input  logic [WAY_BITS-1:0] mover_way,
    input  logic                order_map,
    input  logic                order_fill,
    input  logic                order_clean,
    input  logic                order_clean_set,
    input  logic                may_burst,
    output logic                mover_granted,

    // What stage b finds, and decides for the mover.
    output logic                hit,
    output logic                busy,
    output logic [WAY_BITS-1:0] way,
    output logic [TAG_BITS-1:0] old_tag,
    output logic                refused,
    output logic                starts_fill,
    output logic                starts_write_back,

    // What stage c has.
    output logic [32*BEAT_WORDS-1:0] beat,
    output logic [ 4*BEAT_WORDS-1:0] dirty_bytes,

    // For each word of that beat: whether a load could use it, and would count it as forwarded.
    output logic [BEAT_WORDS-1:0] present_words,
    output logic [BEAT_WORDS-1:0] forwarded_words,

    output logic [ 1:0] c_word,           // the one that the load wants
    output logic        present,          // the slot has the bytes that it wants
    output logic        released,         // a slot is no longer busy
    output logic        stored,
    output logic [ 2:0] forwarded_bytes,
    output logic        across_clusters
);
  localparam int PORT_BITS = PORTS > 1 ? $clog2(PORTS) : 1;
  localparam int CLUSTER_BITS = CLUSTERS > 1 ? $clog2(CLUSTERS) : 1;
  localparam int SLOTS = ROWS * WAYS;
  localparam int SLOT_BITS = SLOTS > 1 ? $clog2(SLOTS) : 1;
  localparam int BEATS = 16 / BEAT_WORDS, BEAT_BITS = $clog2(BEATS);
  localparam int INDEX_BITS = $clog2(BEATS * SLOTS);
  localparam logic [3:0] LAST_BEAT = 4'(BEATS - 1);

  // ---- Stage a ----

  logic b_port, b_fill, b_drain, b_wipe, b_mover, b_last;
  logic bursts, after_burst, cores_turn;
  logic [PORT_BITS-1:0] winner, b_winner;
  logic [ROW_BITS-1:0] row, b_row;
  logic [WAY_BITS-1:0] named_way, b_way;
  logic [3:0] burst_beat, b_beat;

  assign fill_granted = fill_asks && !cores_turn;
  assign mover_granted = mover_asks && !fill_granted;
  assign drain_granted = drain_asks && !mover_asks && !fill_asks && !cores_turn;
  assign bursts = fill_granted || drain_granted;

  // A load straight after a burst would find the slot released before its last beat is written.
  always_ff @(posedge clock) begin
    after_burst <= bursts && burst_beat == LAST_BEAT;
    cores_turn <= bursts && burst_beat != LAST_BEAT && port_asks != 0 && !reset;
  end

  arbiter #(
      .CLIENTS(PORTS),
      .WITHDRAWALS(QUEUED)
  ) ports (
      .clock,
      .reset,
      .requests(port_asks),
      .take(!bursts && !mover_asks && !after_burst),
      .choice(winner),
      .grants(port_grants)
  );

  assign row = fill_granted ? fill_row : mover_asks ? mover_row :
               drain_granted ? drain_row : port_rows[32*winner+:ROW_BITS];
  assign named_way = fill_granted ? fill_way : mover_asks ? mover_way : drain_way;
  assign burst_beat = fill_granted ? fill_beat : drain_beat;

  if (PIPELINED) begin : registered
    always_ff @(posedge clock) begin
      {b_port, b_fill, b_mover} <= {port_grants != 0, fill_granted, mover_granted};
      {b_drain, b_wipe} <= {drain_granted, wipe};
      {b_winner, b_row, b_way, b_beat} <= {winner, row, named_way, burst_beat};
    end
  end else begin : direct
    assign {b_port, b_fill, b_mover} = {port_grants != 0, fill_granted, mover_granted};
    assign {b_drain, b_wipe} = {drain_granted, wipe};
    assign {b_winner, b_row, b_way, b_beat} = {winner, row, named_way, burst_beat};
  end

  // ---- Stage b ----

  logic [4*WAYS-1:0] flags[ROWS];
  logic [WAYS-1:0] valid_ways, busy_ways, filled_ways, dirty_ways;
  logic [WAYS-1:0] hit_ways, chosen;
  logic [WAY_BITS-1:0] hit_way, other_way;
  logic cleans_set, heeds_hit;
  logic [32*WAYS-1:0] row_tags;
  logic [31:0] address;
  logic [TAG_BITS-1:0] tag;
  logic filled, dirty, maps, needs_map, needs_fill, needs_write_back, stores;

  assign b_last = (b_fill || b_drain) && b_beat == LAST_BEAT;
  assign {valid_ways, busy_ways, filled_ways, dirty_ways} = flags[b_row];
  assign address = port_addresses[32*b_winner+:32];
  assign tag = b_mover ? mover_tag : TAG_BITS'(address >> ADDRESS_BITS - TAG_BITS);

  for (genvar w = 0; w < WAYS; w++) begin : ways
    logic [TAG_BITS-1:0] tags[ROWS];
    assign row_tags[32*w+:32] = 32'(tags[b_row]);
    assign hit_ways[w] = valid_ways[w] && tags[b_row] == tag;
    always_ff @(posedge clock) if (maps && b_way == w) tags[b_row] <= mover_tag;
  end

  // The operation is about the way that hits, or else about one that is known beforehand: the first
  // dirty one of a set that is cleaned, or the one that it names. The hit comes late, and last.
  assign cleans_set = b_mover && order_clean_set;
  assign hit = hit_ways != 0;
  assign heeds_hit = hit && !b_fill && !b_drain && !cleans_set;

  always_comb begin
    {other_way, hit_way} = {b_way, WAY_BITS'(0)};
    for (int w = WAYS - 1; w >= 0; w--) begin
      if (cleans_set && dirty_ways[w]) other_way = WAY_BITS'(w);
      if (hit_ways[w]) hit_way = hit_way | WAY_BITS'(w);
    end
  end

  assign way = heeds_hit ? hit_way : other_way;
  assign chosen = heeds_hit ? hit_ways : WAYS'(1) << other_way;
  assign busy = heeds_hit ? (busy_ways & hit_ways) != 0 : busy_ways[other_way];
  assign dirty = heeds_hit ? (dirty_ways & hit_ways) != 0 : dirty_ways[other_way];
  assign filled = (filled_ways & hit_ways) != 0;
  assign old_tag = heeds_hit ? mover_tag : row_tags[32*other_way+:TAG_BITS];
  assign stores = b_port && port_writes[b_winner] && hit && !busy;

  assign needs_map = order_map && !hit;
  assign needs_write_back = dirty && (needs_map || order_clean_set || (order_clean && hit));
  assign needs_fill = order_fill && (order_map ? !hit && !dirty : hit && !filled);
  assign refused = needs_fill || needs_write_back ? busy || !may_burst : needs_map && busy;
  assign maps = b_mover && needs_map && !refused;
  assign starts_fill = b_mover && needs_fill && !refused;
  assign starts_write_back = b_mover && needs_write_back && !refused;

  // A row of flags, with that of the chosen way raised, lowered or kept.
  function automatic logic [WAYS-1:0] changed(input logic [WAYS-1:0] old, input logic raise,
                                              input logic lower);
    changed = raise ? old | chosen : lower ? old & ~chosen : old;
  endfunction

  always_ff @(posedge clock) begin
    if (b_wipe || b_mover || b_last || stores)
      flags[b_row] <= b_wipe ? '0 : {
        changed(valid_ways, maps, 1'b0),
        changed(busy_ways, starts_fill || starts_write_back, b_last),
        changed(filled_ways, starts_fill, maps),
        changed(dirty_ways, stores, starts_write_back)
      };
  end

  // A word that is read while it is written must give its old value, which some RAMs need logic
  // for. One core, whose accesses are two cycles apart, never uses such a value.
  (* no_rw_check = PORTS == 1 && PIPELINED && !QUEUED *)
  logic [32*BEAT_WORDS-1:0] beats[BEATS*SLOTS];
  (* no_rw_check = PORTS == 1 && PIPELINED && !QUEUED *)
  logic [4*BEAT_WORDS-1:0] dirty_bits[BEATS*SLOTS];
  // The cluster and stamp of each slot's last store.
  (* no_rw_check = PORTS == 1 && PIPELINED && !QUEUED *)
  logic [CLUSTER_BITS+7:0] writers[SLOTS];

  logic [SLOT_BITS-1:0] slot;
  logic [INDEX_BITS-1:0] index, c_index;
  logic [PORT_BITS-1:0] c_winner;
  logic [CLUSTER_BITS-1:0] c_cluster, writer_cluster;
  logic [7:0] c_stamp, writer_stamp;
  logic [32*BEAT_WORDS-1:0] c_data;
  logic [3:0] c_strobes;
  logic c_load, c_store, c_fill, c_drain, c_filled;

  assign slot  = SLOT_BITS'(32'(b_row) * WAYS + 32'(way));
  assign index = INDEX_BITS'({slot, b_port ? address[5-:BEAT_BITS] : b_beat[BEAT_BITS-1:0]});

  always_ff @(posedge clock) begin
    c_load <= b_port && !port_writes[b_winner] && hit && !busy;
    c_store <= stores;
    c_fill <= b_fill;
    c_drain <= b_drain;
    released <= b_last;
    if (b_port || b_fill || b_drain) begin
      beat <= beats[index];
      dirty_bytes <= dirty_bits[index];
      {writer_cluster, writer_stamp} <= writers[slot];
      c_index <= index;
      c_word <= address[3:2] & 2'(BEAT_WORDS - 1);
      c_filled <= filled;
      c_data <= b_fill ? fill_data : {BEAT_WORDS{port_data[32*b_winner+:32]}};
      c_strobes <= port_strobes[4*b_winner+:4];
      c_winner <= b_winner;
      c_cluster <= CLUSTER_BITS'(32'(b_winner) / CORES);
    end
  end

  // ---- Stage c ----

  logic [4*BEAT_WORDS-1:0] stored_bytes, now_dirty, last_dirty;
  logic confirmed, all_dirty, overtaken;

  assign confirmed = !QUEUED || port_confirms[c_winner];
  assign stored = c_store && confirmed;
  assign stored_bytes = (4 * BEAT_WORDS)'(c_strobes) << 4 * c_word;
  assign all_dirty = (stored_bytes & ~dirty_bytes) == 0;
  assign present = c_filled || all_dirty;
  assign c_stamp = stamps[8*c_cluster+:8];
  assign across_clusters = writer_cluster != c_cluster;
  assign forwarded_bytes = !c_load || !confirmed || !all_dirty || writer_stamp == c_stamp ? 3'd0 :
                           c_strobes == 4'b1111 ? 3'd4 :
                           c_strobes == 4'b0011 || c_strobes == 4'b1100 ? 3'd2 : 3'd1;

  for (genvar i = 0; i < BEAT_WORDS; i++) begin : words
    assign present_words[i] = c_filled || &dirty_bytes[4*i+:4];
    assign forwarded_words[i] = writer_stamp != c_stamp && &dirty_bytes[4*i+:4];
  end

  // Few RAMs can write single bits, so a store writes all of its beat's. It has read them too
  // early if the operation before it was a store to the same beat.
  assign now_dirty = c_store ? (overtaken ? last_dirty : dirty_bytes) | stored_bytes : '0;

  always_ff @(posedge clock) begin
    overtaken <= stored && index == c_index && (PORTS > 1 || QUEUED || !PIPELINED);
    last_dirty <= now_dirty;
    if (stored || c_drain) dirty_bits[c_index] <= now_dirty;
    if (stored || c_fill) begin
      for (int i = 0; i < 4 * BEAT_WORDS; i++)
        if (c_store ? stored_bytes[i] : !dirty_bytes[i]) beats[c_index][8*i+:8] <= c_data[8*i+:8];
      if (stored) writers[SLOT_BITS'(c_index>>BEAT_BITS)] <= {c_cluster, c_stamp};
    end
  end
endmodule
