// The AXI4 master. Bursts take effect in the order of their grants.
//
// A request stays up, with its address, until its grant. A fill then gets whole beats, which it can
// make wait. Any other read gets one word in a cycle. A write-back must supply a line's beats on
// `drained`, starting each only with `may_drain`. A single word is a narrow transfer.
//
// The order of the arbiter's clients keeps the SRF and DRAM coherent. A write-back comes first, so
// that a miss on the line that has just left follows it. A fill comes last, so that it follows a
// store which missed before its line was mapped.
//
// AXI orders reads among themselves and writes among themselves, and a read waits here for earlier
// writes that it may overlap. A write never waits for a read: a slot is busy until its fill has
// arrived, and nothing can depend on a core's load until the core has the data.
module dram_port #(
    parameter int CORES = 8,  // of the machine
    parameter int RINGS = 3,
    parameter int ADDRESS_BITS = 27,
    parameter int SLOT_BITS = 11,
    parameter int BEAT_WORDS = 1,
    parameter bit PIPELINED = 0  // chooses a burst in a cycle of its own, for a faster clock
) (
    input  logic         clock,
    input  logic         bus_reset,
    input  logic         reset,      // lets the bursts under way finish
    input  logic         halt,
    input  logic [63:12] base,
    output logic         idle,
    output logic         error_response,
    output logic [  4:0] bytes_read,  // in this cycle
    output logic [  4:0] bytes_written,

    input  logic [   CORES-1:0] word_asks,
    input  logic [   CORES-1:0] word_writes,
    input  logic [32*CORES-1:0] word_addresses,
    input  logic [ 4*CORES-1:0] word_strobes,
    input  logic [32*CORES-1:0] word_data,
    output logic [   CORES-1:0] word_grants,
    output logic [   CORES-1:0] word_beats,

    input  logic [   CORES-1:0] code_asks,
    input  logic [32*CORES-1:0] code_addresses,
    output logic [   CORES-1:0] code_grants,
    output logic [   CORES-1:0] code_beats,

    input  logic [   RINGS-1:0] descriptor_asks,
    input  logic [32*RINGS-1:0] descriptor_addresses,
    output logic [   RINGS-1:0] descriptor_grants,
    output logic [   RINGS-1:0] descriptor_beats,

    input  logic                    fill_asks,
    input  logic                    write_back_asks,
    input  logic [ADDRESS_BITS-7:0] burst_line,
    input  logic [   SLOT_BITS-1:0] burst_slot,
    output logic                    fill_granted,
    output logic                    write_back_granted,
    output logic                    fill_beat,
    input  logic                    fill_waits,
    output logic                    write_back_ended,
    output logic                    may_drain,
    input  logic                    draining,
    input  logic                    drained,

    input  logic [32*BEAT_WORDS-1:0] drained_data,
    input  logic [ 4*BEAT_WORDS-1:0] drained_strobes,
    output logic [32*BEAT_WORDS-1:0] fill_data,

    output logic [SLOT_BITS-1:0] beat_slot,
    output logic [          3:0] beat_number,  // counts a fill's beats, or another's words
    output logic [         31:0] beat_data,

    output logic [63:0] address,
    output logic [ 7:0] length,
    output logic [ 2:0] size,
    output logic        m_axi_awvalid,
    input  logic        m_axi_awready,
    output logic        m_axi_wlast,
    output logic        m_axi_wvalid,
    input  logic        m_axi_wready,
    input  logic [ 1:0] m_axi_bresp,
    input  logic        m_axi_bvalid,
    output logic        m_axi_arvalid,
    input  logic        m_axi_arready,
    input  logic [ 1:0] m_axi_rresp,
    input  logic        m_axi_rlast,
    input  logic        m_axi_rvalid,
    output logic        m_axi_rready,

    output logic [32*BEAT_WORDS-1:0] m_axi_wdata,
    output logic [ 4*BEAT_WORDS-1:0] m_axi_wstrb,
    input  logic [32*BEAT_WORDS-1:0] m_axi_rdata
);
  localparam int CLIENTS = 2 * CORES + RINGS + 2;
  localparam int CLIENT_BITS = $clog2(CLIENTS);
  localparam int FIRST_CODE = 1 + CORES, FIRST_RING = FIRST_CODE + CORES, FILL = CLIENTS - 1;
  localparam int BEATS = 16 / BEAT_WORDS;  // of a line
  localparam logic [1:0] LAST_WORD = 2'(BEAT_WORDS - 1);  // of a beat
  localparam logic [1:0] OKAY = 0;
  localparam logic [2:0] WORD_SIZE = 2, BEAT_SIZE = 3'($clog2(4 * BEAT_WORDS));
  localparam logic [4:0] WORD_BYTES = 4, BEAT_BYTES = 5'(4 * BEAT_WORDS);

  // ---- Choosing a burst ----

  logic [CLIENTS-1:0] grants;
  logic [CLIENT_BITS-1:0] client;
  logic [31:0] line_address;
  logic [32*CLIENTS-1:0] addresses;
  logic [CLIENTS-1:0] writers;
  logic [ADDRESS_BITS-1:2] offset;
  logic [1:0] place;  // of a word in its beat
  logic is_write, is_word, is_descriptor;
  logic address_waits, read_room, may_read, may_write, starts;

  logic [4:0] writes_unanswered;
  logic [15:0] lines_written;  // by them, and perhaps others: a bit for each line modulo 16
  logic [1:0] draining_lately;

  assign line_address = 32'({burst_line, 6'b0});
  assign addresses =
      {line_address, descriptor_addresses, code_addresses, word_addresses, line_address};
  assign writers = CLIENTS'({word_writes, 1'b1});
  assign offset = (ADDRESS_BITS - 2)'(addresses[32*client+:32] >> 2);
  assign place = offset[3:2] & LAST_WORD;
  assign is_write = writers[client];
  assign is_word = client != 0 && client < CLIENT_BITS'(FIRST_CODE);
  assign is_descriptor = client >= CLIENT_BITS'(FIRST_RING) && client != CLIENT_BITS'(FILL);

  // Heeding READY here would make a path from the bus through a grant into the cores.
  assign address_waits = m_axi_awvalid || m_axi_arvalid;
  assign may_read = read_room && !lines_written[offset[9:6]];
  // Data must enter the queue in the order of the addresses, and a drained beat takes two cycles.
  assign may_write = writes_unanswered < 16 && !draining &&
                     (!is_word || (may_drain && draining_lately == 0));
  assign starts = grants != 0;
  assign {fill_granted, descriptor_grants, code_grants, word_grants, write_back_granted} = grants;

  arbiter #(
      .CLIENTS(CLIENTS),
      .CYCLES (PIPELINED ? 1 : 0)
  ) clients (
      .clock,
      .reset,
      .requests({fill_asks, descriptor_asks, code_asks, word_asks, write_back_asks}),
      .take(!halt && !address_waits && (is_write ? may_write : may_read)),
      .choice(client),
      .grants
  );

  always_ff @(posedge clock) begin
    if (starts) begin
      address <= {base + 52'(offset[ADDRESS_BITS-1:12]), offset[11:2], 2'b0};
      length  <= is_word ? 0 : 8'(is_descriptor ? BEATS / 2 - 1 : BEATS - 1);
      size    <= is_word ? WORD_SIZE : BEAT_SIZE;
    end
    m_axi_awvalid <= (starts && is_write) || (m_axi_awvalid && !m_axi_awready);
    m_axi_arvalid <= (starts && !is_write) || (m_axi_arvalid && !m_axi_arready);
    writes_unanswered <= writes_unanswered + 5'(starts && is_write) - 5'(m_axi_bvalid);
    lines_written <= (writes_unanswered == 5'(m_axi_bvalid) ? '0 : lines_written) |
                     (16'(starts && is_write) << offset[9:6]);
    draining_lately <= {draining_lately[0], draining};
    if (bus_reset) {m_axi_awvalid, m_axi_arvalid, writes_unanswered, lines_written} <= 0;
  end

  // ---- Writes ----

  localparam int CORE_BITS = CORES > 1 ? $clog2(CORES) : 1;

  logic [CORE_BITS-1:0] core;
  logic [$clog2(BEATS)-1:0] beats_drained;
  logic [4*BEAT_WORDS-1:0] strobes;
  logic ends_line, unused_empty;

  assign core = CORE_BITS'(client - 1'b1);
  assign strobes = (4 * BEAT_WORDS)'(word_strobes[4*core+:4]) << 4 * place;
  assign write_back_ended = m_axi_wvalid && m_axi_wready && ends_line;
  assign bytes_written = !(m_axi_wvalid && m_axi_wready) ? '0 :
                         m_axi_wlast && !ends_line ? WORD_BYTES : BEAT_BYTES;
  always_ff @(posedge clock) begin
    if (drained) beats_drained <= beats_drained + 1;
    if (bus_reset) beats_drained <= 0;
  end

  fifo #(
      .WIDTH(36 * BEAT_WORDS + 2),
      .SPARE(2)
  ) write_data (
      .clock,
      .reset(bus_reset),
      .push(drained || (starts && is_word && is_write)),
      .entry(drained ? {{2{&beats_drained}}, drained_strobes, drained_data} :
                       {2'b01, strobes, {BEAT_WORDS{word_data[32*core+:32]}}}),
      .room(may_drain),
      .empty(unused_empty),
      .head_valid(m_axi_wvalid),
      .head({ends_line, m_axi_wlast, m_axi_wstrb, m_axi_wdata}),
      .pop(m_axi_wvalid && m_axi_wready)
  );

  // ---- Reads ----

  logic [CLIENT_BITS-1:0] reader;
  logic [SLOT_BITS-1:0] reader_slot;
  logic [1:0] slot_or_place;  // a word has no slot, so its place is kept in those bits
  logic [1:0] word;  // within the beat
  logic expected, arrives, beat_last, no_reads, unused_beat, reads_word;
  logic unpacking;  // more words of this beat follow

  assign slot_or_place = BEAT_WORDS > 1 && is_word ? place : burst_slot[1:0];
  assign reads_word = reader < CLIENT_BITS'(FIRST_CODE);
  assign beat_data = fill_data[32*word+:32];
  assign m_axi_rready = expected && !fill_waits && !unpacking;
  assign arrives = m_axi_rvalid && m_axi_rready;
  assign bytes_read = !arrives ? '0 : reads_word ? WORD_BYTES : BEAT_BYTES;
  assign idle = no_reads && !fill_beat && !unpacking && writes_unanswered == 0;

  fifo #(
      .WIDTH(CLIENT_BITS + SLOT_BITS)
  ) readers (
      .clock,
      .reset(bus_reset),
      .push(starts && !is_write),
      .entry({client, burst_slot[SLOT_BITS-1:2], slot_or_place}),
      .room(read_room),
      .empty(no_reads),
      .head_valid(expected),
      .head({reader, reader_slot}),
      .pop(arrives && m_axi_rlast)
  );

  always_ff @(posedge clock) begin
    if (unpacking) begin
      word <= (word + 1) & LAST_WORD;
      beat_number <= beat_number + 1;
    end else begin
      {fill_beat, descriptor_beats, code_beats, word_beats, unused_beat} <=
          CLIENTS'(arrives) << reader;
    end
    unpacking <= BEAT_WORDS > 1 && !bus_reset && (unpacking ? word + 2'd1 != LAST_WORD :
        arrives && !reads_word && reader != CLIENT_BITS'(FILL));
    if (fill_waits) fill_beat <= 1;
    if (arrives) begin
      beat_slot <= reader_slot;
      beat_number <= beat_last ? '0 : beat_number + 1;
      fill_data <= m_axi_rdata;
      word <= reads_word ? reader_slot[1:0] & LAST_WORD : '0;
      beat_last <= m_axi_rlast;
    end
    error_response <= (arrives && m_axi_rresp != OKAY) || (m_axi_bvalid && m_axi_bresp != OKAY);
    if (bus_reset) beat_last <= 1;
  end
endmodule
