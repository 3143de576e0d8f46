// Holds the next two instructions of a dual-issue core, and sends those that are ready to its
// lanes. "Dual-issue cores" in docs/stream-machine.md has the rules.
module core_issue (
    input logic clock,
    input logic flush,

    // From the cache. `takes` is 00, 01 or 11.
    input  logic [63:0] next_instructions,
    input  logic [ 1:0] hit,
    output logic [ 1:0] takes,
    output logic [ 1:0] held,               // 00, 01 or 11: how many it holds

    input logic        enabled,
    input logic [31:0] pending,  // the registers whose values will not be there in the next cycle
    input logic        dividing,

    output logic        swaps,  // the older instruction is the one for the float lane
    output logic        access_issues,
    output logic [31:0] access_word,
    output logic        float_issues,
    output logic [31:0] float_word
);
  // Bits 6 to 2 of the opcodes.
  localparam logic [4:0] LOAD = 5'h00, FENCE = 5'h03, OP_IMM = 5'h04, AUIPC = 5'h05, STORE = 5'h08;
  localparam logic [4:0] AMO = 5'h0b, OP = 5'h0c, LUI = 5'h0d, OP_FP = 5'h14, BRANCH = 5'h18;
  localparam logic [4:0] JALR = 5'h19, JAL = 5'h1b, SYSTEM = 5'h1c;
  localparam logic [4:0] SP = 2;

  // An entry is an instruction and what it needs, which is worked out as it arrives.
  localparam int ENTRY = 32 + 9;

  function automatic logic [ENTRY-1:0] entry_of(input logic [31:0] word);
    logic [4:0] opcode;
    logic has_rs1, has_rs2, has_rd, fused, floats, is_alone;
    opcode = word[6:2];
    fused = opcode[4:2] == 3'b100;
    has_rs1 = opcode != LUI && opcode != AUIPC && opcode != JAL && opcode != FENCE;
    has_rs2 = opcode == BRANCH || opcode == STORE || opcode == AMO || opcode == OP || fused ||
        (opcode == OP_FP && !word[30]);
    has_rd = opcode != BRANCH && opcode != STORE && word[11:7] != 0;
    floats = fused || opcode == OP_FP || (opcode == OP && word[25]);  // or multiplies, or divides
    // Each access is checked against sp.
    is_alone = opcode == AMO || opcode == SYSTEM || opcode == FENCE || (has_rd && word[11:7] == SP);
    entry_of = {
      has_rs1, has_rs2, fused, has_rd, is_alone, floats,
      !floats && opcode != OP && opcode != OP_IMM,
      floats && !(opcode == OP_FP && word[29]),
      opcode == LOAD || opcode == STORE || opcode == AMO,
      word
    };
  endfunction

  logic [2*ENTRY-1:0] entries, arriving;  // the older one in the low half
  logic [63:0] words;
  logic [4:0] older_rd;
  logic [1:0] ready, alone, needs_access_lane, needs_float_lane, writes, names_older_rd;
  logic [1:0] issues, kept;

  assign arriving = {entry_of(next_instructions[63:32]), entry_of(next_instructions[31:0])};
  assign older_rd = words[11:7];

  for (genvar i = 0; i < 2; i++) begin : slots
    logic [4:0] rs1, rs2, rs3, rd;
    logic has_rs1, has_rs2, has_rs3, needs_pipeline, accesses;

    assign {has_rs1, has_rs2, has_rs3, writes[i], alone[i], needs_float_lane[i],
            needs_access_lane[i], needs_pipeline, accesses, words[32*i+:32]} =
        entries[ENTRY*i+:ENTRY];
    assign {rs3, rs2, rs1, rd} = {words[32*i+27+:5], words[32*i+15+:10], words[32*i+7+:5]};

    assign ready[i] = held[i] && !(has_rs1 && pending[rs1]) && !(has_rs2 && pending[rs2]) &&
        !(has_rs3 && pending[rs3]) && !(writes[i] && pending[rd]) && !(accesses && pending[SP]) &&
        !(needs_pipeline && dividing);
    assign names_older_rd[i] = (has_rs1 && rs1 == older_rd) || (has_rs2 && rs2 == older_rd) ||
        (has_rs3 && rs3 == older_rd) || (writes[i] && rd == older_rd);
  end

  logic jumps, pairs;
  assign jumps = words[6:2] == BRANCH || words[6:2] == JAL || words[6:2] == JALR;
  assign pairs = alone == 0 && !jumps && !(writes[0] && names_older_rd[1]) &&
      needs_access_lane != 2'b11 && needs_float_lane != 2'b11;
  assign issues = enabled && ready[0] ? {pairs && ready[1], 1'b1} : 2'b00;

  assign swaps = needs_float_lane[0] || (!needs_access_lane[0] && needs_access_lane[1]);
  assign {float_issues, access_issues} = swaps ? {issues[0], issues[1]} : issues;
  assign {float_word, access_word} = swaps ? {words[31:0], words[63:32]} : words;

  assign kept = issues[1] ? 2'b00 : issues[0] ? held >> 1 : held;
  assign takes = hit & ~{kept[0], kept[1]};

  always_ff @(posedge clock) begin
    if (!kept[0]) entries <= arriving;
    else if (!kept[1])
      entries <= {arriving[0+:ENTRY], issues[0] ? entries[ENTRY+:ENTRY] : entries[0+:ENTRY]};
    held <= flush ? 2'b00 : kept[0] ? {kept[1] || hit[0], 1'b1} : hit;
  end

  logic unused;
  assign unused = names_older_rd[0];
endmodule
