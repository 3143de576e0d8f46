// The core for an `issue_width` of 2. It has the units and the ports of stream_core, which explains
// them, but is pipelined. "Dual-issue cores" in docs/stream-machine.md specifies it.
//
//     fetch -> issue -+-> access lane: ALU, jumps, CSRs -+-> local memory
//                     |                                  +-> data port -> load queue
//                     +-> float lane: ALU ------------------> multiplier, FPU and divider
//
// A lane reads its registers in the cycle in which it executes, and an ALU's result is written at
// the end of that cycle, so there are no bypasses. A scoreboard holds back whatever names a
// register that a load or the float pipeline has yet to write. Faults and jumps are found in the
// lanes, before anything younger can touch memory.
module dual_issue_core #(
    parameter int LOCAL_KIB = 16,
    parameter int CODE_KIB = 8,
    parameter int ADDRESS_BITS = 31
) (
    input logic clock,
    input logic reset,

    input logic [31:0] job,
    input logic [ 7:0] index,
    input logic [31:0] memory_bytes,
    input logic [31:0] writable,

    input  logic        start,
    input  logic        stop,
    output logic        running,
    output logic [ 2:0] cause,
    output logic [31:0] pc,
    output logic [31:0] fault_value,

    // Here a grant only puts an access into a queue, of at most 14, and the next request may follow
    // at once. Loads end in order. Four cycles from request to data make `cycles.srf_load` 6. The
    // store of an atomic is granted only when it has taken effect.
    output logic        data_request,
    output logic        data_write,
    output logic        data_lock,
    output logic [31:0] data_address,
    output logic [ 3:0] data_bytes,
    output logic [31:0] data_out,
    input  logic        data_grant,
    input  logic        data_ready,
    input  logic [31:0] data_in,
    input  logic        data_queued,   // some access has yet to take effect

    output logic        code_request,
    output logic [31:0] code_address,
    input  logic        code_grant,
    input  logic        code_ready,
    input  logic [31:0] code_in,

    input logic                             clear_code,
    input logic [$clog2(CODE_KIB * 16)-1:0] clear_line,

    output logic [1:0] retired,  // by lane
    output logic       fetch_stalled
);
  localparam int ACCESS = 0, FLOAT = 1;  // the lanes, and the banks that their ALUs write
  localparam logic [1:0] LOADED = 2, COMPUTED = 3;  // the banks of the loads and the float pipeline
  localparam logic [2:0] ILLEGAL = 1, BAD_FETCH = 2, STACK_OVERFLOW = 6;

  logic active;  // the job has not ended, though its last instructions may outlast it
  logic [1:0] valid;  // a lane has an instruction
  logic swapped;  // the float lane's is the older
  logic advances;  // the lanes take new instructions
  logic resting;  // they have been empty for a cycle
  logic jump;

  // ---- Fetch and issue ----

  logic [63:0] next_instructions, words;
  logic [31:0] next_pc, address, pending;
  logic [1:0] hit, takes, held, issues;
  logic filling, bad_fetch, dividing, swaps;

  core_fetch #(
      .WIDTH(2),
      .CODE_KIB(CODE_KIB),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) fetch (
      .target(address[31:1]),
      .issue(takes),
      .starved(active && resting && held == 0 && !stop),
      .next_instruction(next_instructions),
      .*
  );

  core_issue issue (
      .flush(!active || jump),
      .hit(active ? hit : 2'b00),
      .enabled(advances && !stop),
      .access_issues(issues[ACCESS]),
      .access_word(words[32*ACCESS+:32]),
      .float_issues(issues[FLOAT]),
      .float_word(words[32*FLOAT+:32]),
      .*
  );

  // ---- The lanes ----

  logic [31:0] bank_low, bank_high;  // for each register, the bank with its latest value
  logic [31:0] next_bank_low, next_bank_high;
  logic [159:0] read_values;

  for (genvar i = 0; i < 2; i++) begin : lanes
    logic [31:0] instruction, immediate, a, b, alu_result;
    logic [4:0] rs1, rs2, rs3, next_rs1, next_rs2;
    logic [3:0] banks;  // of rs2 and rs1
    logic b_is_immediate, from_pc, writes_rd, illegal, condition;
    logic is_integer, is_simple_float, is_upper, is_jump, is_branch, is_load, is_store, is_atomic;
    logic is_multiply, is_divide, is_float, is_float_divide, is_csr_read, is_csr_write, is_ecall;

    core_decode decode (
        .issue(advances),
        .next_instruction(words[32*i+:32]),
        .*
    );

    assign {next_rs2, next_rs1} = words[32*i+15+:10];
    always_ff @(posedge clock) begin
      if (advances)
        banks <= {
          next_bank_high[next_rs2], next_bank_low[next_rs2],
          next_bank_high[next_rs1], next_bank_low[next_rs1]
        };
    end

    assign a = read_values[64*i+:32];
    assign b = b_is_immediate ? immediate : read_values[64*i+32+:32];

    core_alu alu (
        .is_simple_float(i == FLOAT && is_simple_float),
        .result(alu_result),
        .*
    );

    // Each lane heeds only what core_issue may send to it.
    logic unused;
    assign unused = ^{rs3, from_pc, writes_rd, condition, is_upper, is_jump, is_branch, is_load,
                      is_store, is_atomic, is_multiply, is_divide, is_float, is_float_divide,
                      is_csr_read, is_csr_write, is_ecall};
  end

  logic [1:0] is_illegal, executing, finishes;
  logic accesses, accessed, faults, waits;

  assign is_illegal = valid & {lanes[FLOAT].illegal, lanes[ACCESS].illegal};
  assign executing = valid & ~is_illegal & {1'b1, !(is_illegal[FLOAT] && swapped)};
  assign accesses = lanes[ACCESS].is_load || lanes[ACCESS].is_store || lanes[ACCESS].is_atomic;
  // The float lane waits too, or it could overwrite an operand of the access.
  assign waits = executing[ACCESS] && accesses && !accessed;
  assign finishes = waits ? 2'b00 : executing;

  // ---- The access lane ----

  logic [31:0] lane_pc, access_result, loaded, sp;
  logic [4:0] loaded_rd;
  logic [2:0] access_fault;
  logic loads_idle, unused_arrived;

  assign address = (lanes[ACCESS].from_pc ? lane_pc : lanes[ACCESS].a) + lanes[ACCESS].immediate;
  assign jump = executing[ACCESS] &&
      (lanes[ACCESS].is_jump || (lanes[ACCESS].is_branch && lanes[ACCESS].condition));
  assign faults = access_fault != 0;

  always_comb begin
    (* parallel_case *)
    case (1'b1)
      lanes[ACCESS].is_integer: access_result = lanes[ACCESS].alu_result;
      lanes[ACCESS].is_upper: access_result = address;
      lanes[ACCESS].is_jump: access_result = lane_pc + 32'd4;
      lanes[ACCESS].is_csr_read: access_result = lanes[ACCESS].instruction[20] ? 32'(index) : job;
      default: access_result = 'x;
    endcase
  end

  core_access #(
      .LOCAL_KIB(LOCAL_KIB),
      .ADDRESS_BITS(ADDRESS_BITS),
      .PIPELINED(1)
  ) access (
      .executing(executing[ACCESS]),
      .instruction(lanes[ACCESS].instruction),
      .is_load(lanes[ACCESS].is_load),
      .is_store(lanes[ACCESS].is_store),
      .is_atomic(lanes[ACCESS].is_atomic),
      .is_csr_write(lanes[ACCESS].is_csr_write),
      .a(lanes[ACCESS].a),
      .b(read_values[64*ACCESS+32+:32]),
      .due(1'b1),
      .done(accessed),
      .fault(access_fault),
      .arrived(unused_arrived),
      .result(loaded),
      .result_rd(loaded_rd),
      .idle(loads_idle),
      .*
  );

  // ---- The float lane ----

  logic [31:0] computed;
  logic [4:0] computed_rd;
  logic [3:0] long_kind;
  logic floats_idle, still_dividing;

  assign long_kind = {lanes[FLOAT].is_multiply, lanes[FLOAT].is_divide, lanes[FLOAT].is_float,
                 lanes[FLOAT].is_float_divide};
  assign dividing = still_dividing ||
      (valid[FLOAT] && (lanes[FLOAT].is_divide || lanes[FLOAT].is_float_divide));

  core_float_pipeline pipeline (
      .clock,
      .clear(reset),
      .enters(finishes[FLOAT] && long_kind != 0),
      .entering_instruction(lanes[FLOAT].instruction),
      .entering_kind(long_kind),
      .entering_operands({lanes[FLOAT].a, lanes[FLOAT].b, read_values[128+:32]}),
      .dividing(still_dividing),
      .idle(floats_idle),
      .rd(computed_rd),
      .result(computed)
  );

  // ---- Registers and the scoreboard ----

  logic [31:0] busy, access_target, float_target;
  logic [19:0] written_registers;
  logic [127:0] written_values;
  logic [4:0] access_rd, float_rd;  // 0 unless the lane has an instruction with one
  logic [1:0] is_late;  // its result does not come from the lane
  logic [1:0] writes;

  assign access_rd = valid[ACCESS] && lanes[ACCESS].writes_rd ?
      lanes[ACCESS].instruction[11:7] : '0;
  assign float_rd = valid[FLOAT] ? lanes[FLOAT].instruction[11:7] : '0;
  assign is_late = {long_kind != 0, accesses};
  assign writes = finishes & ~is_late;
  assign written_registers =
      {computed_rd, loaded_rd, writes[FLOAT] ? float_rd : 5'b0, writes[ACCESS] ? access_rd : 5'b0};
  assign written_values = {computed, loaded, lanes[FLOAT].alu_result, access_result};

  core_registers register_file (
      .read_registers({lanes[FLOAT].rs3, lanes[FLOAT].rs2, lanes[FLOAT].rs1, lanes[ACCESS].rs2,
                       lanes[ACCESS].rs1}),
      .read_banks({bank_high[lanes[FLOAT].rs3], bank_low[lanes[FLOAT].rs3], lanes[FLOAT].banks,
                   lanes[ACCESS].banks}),
      .*
  );

  // A vector of flags by register, with those of the lanes' destinations replaced.
  function automatic logic [31:0] noted(input logic [31:0] flags, input logic of_access, of_float);
    noted = (flags & ~access_target & ~float_target) | (of_access ? access_target : '0) |
        (of_float ? float_target : '0);
  endfunction

  logic [1:0] access_bank, float_bank;

  assign access_target = 32'b1 << access_rd;
  assign float_target = 32'b1 << float_rd;
  assign access_bank = is_late[ACCESS] ? LOADED : 2'(ACCESS);
  assign float_bank = is_late[FLOAT] ? COMPUTED : 2'(FLOAT);
  assign next_bank_low = noted(bank_low, access_bank[0], float_bank[0]);
  assign next_bank_high = noted(bank_high, access_bank[1], float_bank[1]);
  // An atomic has written its result by the time that it finishes.
  assign pending = ~32'b1 & noted(
      busy & ~(32'b1 << loaded_rd) & ~(32'b1 << computed_rd), lanes[ACCESS].is_load, is_late[FLOAT]
  );

  always_ff @(posedge clock) begin
    if (!waits) {bank_low, bank_high} <= {next_bank_low, next_bank_high};
    busy <= active ? pending : '0;
  end

  // ---- Sequence ----

  logic [31:0] last_pc;
  logic [1:0] behind;  // by how many words the access lane's next instruction trails next_pc
  logic ends, blames_float;

  assign ends = is_illegal != 0 || (executing[ACCESS] && lanes[ACCESS].is_ecall);
  assign advances = active && !waits && !ends;
  assign behind = 2'(held[0]) + 2'(held[1]) - 2'(held[0] && swaps && !stop);

  always_ff @(posedge clock) begin
    if (advances) begin
      valid <= jump ? 2'b00 : issues;
      swapped <= swaps;
      lane_pc <= next_pc - {28'b0, behind, 2'b0};
    end
    resting <= active && valid == 0 && (held == 0 || stop);
    if (active) begin
      last_pc <= lane_pc;
      blames_float <= is_illegal[FLOAT] && (swapped || !(is_illegal[ACCESS] || faults));
    end

    if (reset || start) begin
      {active, valid, cause} <= {!reset, 2'b00, 3'd0};
    end else if (faults || bad_fetch || (ends && !waits)) begin
      {active, valid} <= 0;
      cause <= faults ? access_fault : bad_fetch ? BAD_FETCH : is_illegal != 0 ? ILLEGAL : '0;
    end else if (stop && resting && valid == 0 && !filling) begin
      active <= 1'b0;
    end
  end

  assign pc = last_pc + (!blames_float ? 32'd0 : swapped ? -32'd4 : 32'd4);

  always_comb begin
    case (cause)
      ILLEGAL: fault_value = blames_float ? lanes[FLOAT].instruction : lanes[ACCESS].instruction;
      BAD_FETCH: fault_value = last_pc;
      STACK_OVERFLOW: fault_value = sp;
      default: fault_value = data_address;
    endcase
  end

  assign running = active || data_request || data_queued || !loads_idle || !floats_idle;
  assign retired[ACCESS] = finishes[ACCESS] && !faults && !lanes[ACCESS].is_ecall;
  assign retired[FLOAT] = finishes[FLOAT] && (swapped || !(is_illegal[ACCESS] || faults));
  assign fetch_stalled = filling;
endmodule
