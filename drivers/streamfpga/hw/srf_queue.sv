// Takes the accesses of a dual-issue core to their banks, one in a cycle and in order.
//
// Up to three are in the banks' stages a, b and c. If one finds its line missing, busy or unfilled,
// those behind it are cancelled. It stays in the registers of stage c until DRAM has served it or
// the obstacle has gone, and then the queue sends again whatever has not ended.
//
// A load of a word that follows another load of the same beat through the stages needs no bank: it
// shares the look-up, and so takes effect straight after that load.
module srf_queue #(
    parameter int ADDRESS_BITS = 27,
    parameter int BANK_BITS = 3,
    parameter int ROW_BITS = 5,
    parameter int BEAT_WORDS = 1
) (
    input logic clock,
    input logic reset,

    // The core; dual_issue_core.sv has the protocol.
    input  logic                 request,
    input  logic                 write,
    input  logic                 lock,
    input  logic [         31:0] address,
    input  logic [          3:0] strobes,
    input  logic [         31:0] data,
    input  logic [BANK_BITS-1:0] bank,
    input  logic [ ROW_BITS-1:0] row,
    output logic                 grant,
    output logic                 ready,
    output logic                 from_dram,
    output logic                 queued,

    output logic                 asks,
    output logic [BANK_BITS-1:0] a_bank,
    output logic [ ROW_BITS-1:0] a_row,
    input  logic                 granted,

    output logic [BANK_BITS-1:0] b_bank,
    output logic                 b_write,
    output logic [         31:0] b_address,
    output logic [          3:0] b_strobes,
    output logic [         31:0] b_data,
    input  logic                 hit,
    input  logic                 busy,

    output logic                 c_valid,    // if not, the bank must drop what it has in stage c
    output logic [BANK_BITS-1:0] c_bank,
    output logic                 c_write,
    output logic [         31:0] c_address,
    output logic [          3:0] c_strobes,
    output logic [         31:0] c_data,
    output logic                 c_shares,   // its beat is that of the cycle before
    input  logic                 present,

    // As in srf_port.
    input  logic released,
    output logic demands,
    input  logic demand_met,
    input  logic fill_started,
    output logic dram_asks,
    input  logic dram_granted,
    input  logic dram_ready,
    output logic counts_hit,
    output logic counts_miss,
    output logic stalled_by_bank,
    output logic stalled_by_dram
);
  localparam int DEPTH_BITS = 3;
  localparam int WORD_BITS = ADDRESS_BITS - 2;
  localparam int BEAT = 2 + $clog2(BEAT_WORDS);  // the lowest bit of a beat's address

  logic [BANK_BITS+ROW_BITS+WORD_BITS+37:0] entries[1<<DEPTH_BITS];
  logic [DEPTH_BITS:0] pushed, sent, ended, level;
  logic pushes, ends, has_room;

  // ---- The core's side ----

  logic unlocks;  // the store of an atomic is in the queue, and its grant will free the lock
  logic [ADDRESS_BITS-1:BEAT] last_beat;
  logic same_beat;

  assign level = pushed - ended;
  assign queued = pushed != ended;
  assign pushes = request && !unlocks && has_room;
  assign same_beat = BEAT_WORDS > 1 && !write && strobes == 4'hf &&
      address[ADDRESS_BITS-1:BEAT] == last_beat;
  assign grant = lock && write ? unlocks && !queued : pushes;

  always_ff @(posedge clock) begin
    if (pushes) entries[pushed[DEPTH_BITS-1:0]] <=
        {bank, row, address[2+:WORD_BITS], same_beat, write, strobes, data};
    if (pushes) last_beat <= address[ADDRESS_BITS-1:BEAT];
    pushed <= pushed + (DEPTH_BITS + 1)'(pushes);
    has_room <= level < (1 << DEPTH_BITS) - 1;  // even after this cycle's push
    unlocks <= unlocks ? queued : pushes && lock && write;
    if (reset) {pushed, unlocks} <= 0;
  end

  // ---- The banks' side ----

  logic [WORD_BITS-1:0] a_word;
  logic [31:0] a_data;
  logic [3:0] a_strobes;
  logic a_same_beat, a_shares, b_shares, leaves;
  logic a_write, b_valid, follows_store, looked_up, found, lacks;
  logic asleep, recovering, caused_fill;

  assign {a_bank, a_row, a_word, a_same_beat, a_write, a_strobes, a_data} =
      entries[sent[DEPTH_BITS-1:0]];
  // A bank writes a cycle later than it reads, and it reads a whole beat.
  assign follows_store = b_valid && b_write && !a_write &&
      {a_bank, a_word[3:BEAT-2]} == {b_bank, b_address[5:BEAT]};
  assign recovering = asleep || demands || dram_asks || from_dram;
  assign a_shares = a_same_beat && b_valid && !b_write;
  assign asks = sent != pushed && !recovering && !follows_store && !a_shares;
  assign leaves = granted || (sent != pushed && a_shares);

  assign lacks = c_valid && !c_write && !present;
  assign looked_up = b_valid && !lacks;
  assign found = looked_up && (b_shares || (hit && !busy));
  assign ready = (c_valid && !c_write && present) || dram_ready;
  assign ends = ready || (c_write && (c_valid || dram_granted));

  assign counts_hit = c_valid && !lacks && !caused_fill;
  assign counts_miss = dram_granted || (demand_met && fill_started);
  assign stalled_by_bank = asks && !granted;
  assign stalled_by_dram = recovering && !dram_ready;

  always_ff @(posedge clock) begin
    ended <= ended + (DEPTH_BITS + 1)'(ends);
    if (recovering) sent <= ended + (DEPTH_BITS + 1)'(dram_ready || (c_write && dram_granted));
    else if (leaves) sent <= sent + 1;

    b_valid <= leaves && !lacks && (found || !b_valid);
    c_valid <= found;
    {b_shares, c_shares} <= {a_shares, b_shares};
    {b_bank, b_write, b_address, b_strobes, b_data} <=
        {a_bank, a_write, 32'({a_word, 2'b0}), a_strobes, a_data};
    if (looked_up)
      {c_bank, c_write, c_address, c_strobes, c_data} <=
          {b_bank, b_write, b_address, b_strobes, b_data};

    asleep <= looked_up ? !found && hit : asleep && !released;
    demands <= lacks || (demands && !demand_met);
    caused_fill <= (demand_met && fill_started) || (caused_fill && !ends);
    dram_asks <= looked_up ? !found && !hit : dram_asks && !dram_granted;
    from_dram <= (dram_granted && !c_write) || (from_dram && !dram_ready);
    if (reset) {sent, ended, b_valid, c_valid} <= 0;
    if (reset) {asleep, demands, caused_fill, dram_asks, from_dram} <= 0;
  end

  logic unused;
  assign unused = ^address;
endmodule
