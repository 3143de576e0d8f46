// A core's instruction cache, and the address of the instruction that it will take next.
//
// It gives WIDTH words from any address, out of as many banks. Each bank has a copy of the tags.
// A miss is served only once the instruction before it has finished, so no line is read in vain.
module core_fetch #(
    parameter int WIDTH = 1,  // or 2
    parameter int CODE_KIB = 8,
    parameter int ADDRESS_BITS = 31
) (
    input logic        clock,
    input logic        reset,
    input logic [31:0] memory_bytes,

    // The first of these that is set moves `next_pc`.
    input logic             start,
    input logic             jump,
    input logic [     31:1] target,
    input logic [WIDTH-1:0] issue,   // a bit for each word that is taken

    input  logic                starved,  // the core has nothing to execute
    output logic [        31:0] next_pc,
    output logic [32*WIDTH-1:0] next_instruction,
    output logic [   WIDTH-1:0] hit,  // this word and those before it are the ones from next_pc on
    output logic                filling,
    output logic                bad_fetch,

    // As in stream_core.
    output logic                             code_request,
    output logic [                     31:0] code_address,
    input  logic                             code_grant,
    input  logic                             code_ready,
    input  logic [                     31:0] code_in,
    input  logic                             clear_code,
    input  logic [$clog2(CODE_KIB * 16)-1:0] clear_line
);
  localparam logic [31:0] RESET_PC = 32'h1000;
  localparam int CACHE_BITS = $clog2(CODE_KIB * 1024);
  localparam int ROW = 2 + $clog2(WIDTH);  // the lowest bit of an address within a bank

  logic [32*WIDTH-1:0] bank_words;
  logic [WIDTH-1:0] bank_hits;
  logic [3:0] beat;
  logic receiving, missed, plausible;

  // The next value of next_pc, plus some words. The choice comes late, so it is made last.
  function automatic logic [31:0] following(input logic [29:0] ahead);
    if (start) following = RESET_PC + {ahead, 2'b00};
    else if (jump) following = {target[31:2] + ahead, target[1], 1'b0};
    else if (issue[WIDTH-1]) following = {next_pc[31:2] + (ahead + 30'(WIDTH)), 2'b00};
    else if (issue[0]) following = {next_pc[31:2] + (ahead + 30'd1), 2'b00};
    else following = {next_pc[31:2] + ahead, next_pc[1:0]};
  endfunction

  always_ff @(posedge clock) next_pc <= following(0);

  for (genvar i = 0; i < WIDTH; i++) begin : banks
    localparam logic [29:0] AHEAD = 30'(WIDTH - 1 - i);

    // What is read in the cycle of a write is never used. A tag's top bit marks its line as valid.
    (* no_rw_check *)
    logic [31:0] words[CODE_KIB * 256 / WIDTH];
    (* no_rw_check, ram_style = "block" *)
    logic [ADDRESS_BITS:CACHE_BITS] tags[CODE_KIB * 16];

    logic [ADDRESS_BITS:CACHE_BITS] tag;
    logic [31:0] word, next_address, address, filled_address;

    always_comb next_address = following(AHEAD);
    assign address = next_pc + {AHEAD, 2'b00};
    assign filled_address = {next_pc[31:6], beat, 2'b00};
    assign bank_words[32*i+:32] = word;
    assign bank_hits[i] = tag == {1'b1, address[ADDRESS_BITS-1:CACHE_BITS]};

    always_ff @(posedge clock) begin
      word <= words[next_address[CACHE_BITS-1:ROW]];
      tag  <= tags[next_address[CACHE_BITS-1:6]];

      if (receiving && code_ready && 32'(beat) % WIDTH == i)
        words[filled_address[CACHE_BITS-1:ROW]] <= code_in;
      if (clear_code || receiving)
        tags[clear_code ? clear_line : next_pc[CACHE_BITS-1:6]] <=
            {!clear_code && beat == 15 && code_ready, next_pc[ADDRESS_BITS-1:CACHE_BITS]};
    end

    logic unused;
    assign unused = ^{next_address, address, filled_address};
  end

  logic odd, first_hits;

  assign odd = WIDTH == 2 && next_pc[2];
  assign plausible = next_pc[31:ADDRESS_BITS] == 0 && !next_pc[1];
  assign first_hits = !filling && plausible && (odd ? bank_hits[WIDTH-1] : bank_hits[0]);
  assign hit = WIDTH'({first_hits && &bank_hits, first_hits});
  assign next_instruction =
      odd ? (32 * WIDTH)'({bank_words[31:0], bank_words[32*WIDTH-1-:32]}) : bank_words;
  assign missed = starved && !filling && !first_hits;
  assign bad_fetch = missed && (!plausible || next_pc[ADDRESS_BITS-1:12] == 0 ||
      {1'b0, next_pc[ADDRESS_BITS-1:6]} >= memory_bytes[ADDRESS_BITS:6]);
  assign code_address = {next_pc[31:6], 6'b0};

  // `filling` outlasts `receiving` by the cycle in which the new line is read.
  always_ff @(posedge clock) begin
    if (reset) begin
      {filling, receiving, code_request} <= 3'b000;
    end else if (filling) begin
      if (code_grant) code_request <= 1'b0;
      if (code_ready) beat <= beat + 4'd1;
      if (code_ready && beat == 15) receiving <= 1'b0;
      filling <= receiving;
    end else if (missed && !bad_fetch) begin
      {filling, receiving, code_request} <= 3'b111;
      beat <= 0;
    end
  end

  logic unused;
  assign unused = ^memory_bytes;
endmodule
