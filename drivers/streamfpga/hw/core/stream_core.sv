// The core for an `issue_width` of 1, with its instruction cache and its local memory. "Cores" and
// "Timing" in docs/stream-machine.md specify it.
//
// One instruction executes while the next is read from the cache and decoded. It reads its
// registers in every cycle and writes its result in the last, so there are no hazards, and units
// need not keep copies of their operands.
//
// A value that nobody needs in a cycle is x. Synthesis drops the test; a simulator skips the work.
module stream_core #(
    parameter int LOCAL_KIB = 16,  // a power of two
    parameter int CODE_KIB = 8,  // a power of two
    parameter int ADDRESS_BITS = 31,  // 20 to 31; memory_bytes is at most 2 ** ADDRESS_BITS

    // The description's `cycles`. The defaults are the least that can be built, and 255 the most.
    // Time to spare buys a smaller multiplier and a higher clock: see SERIAL and DEEP below.
    parameter int JUMP_CYCLES = 2,
    parameter int MULTIPLY_CYCLES = 2,
    parameter int DIVIDE_CYCLES = 34,
    parameter int FLOAT_CYCLES = 3,
    parameter int FLOAT_DIVIDE_CYCLES = 28,
    parameter int LOCAL_LOAD_CYCLES = 2
) (
    input logic clock,
    input logic reset,  // synchronous; abandons all requests, and leaves the cache as it is

    // These must not change while `running`.
    input logic [31:0] job,
    input logic [ 7:0] index,
    input logic [31:0] memory_bytes,
    input logic [31:0] writable,

    // A pulse of `start` while not `running` raises `running` in the next cycle. That falls after
    // `ecall` or a fault, or between two instructions if `stop` is held until then, but never with
    // an access or a fill under way. The other three then keep their values until the next start.
    input  logic        start,
    input  logic        stop,
    output logic        running,
    output logic [ 2:0] cause,        // 0, or the fault's CAUSE from the cycle after it is found
    output logic [31:0] pc,
    output logic [31:0] fault_value,

    // Accesses outside local memory, all aligned and allowed. The outputs come from registers, and
    // are held up to the cycle of `data_grant`, which may be the first. That ends a store, and the
    // next request may follow at once. A load ends with a pulse of `data_ready`, one or more cycles
    // after its grant: one makes `cycles.srf_load` 3. Its address and lanes stay until then.
    //
    // `data_lock` rises with the request for an atomic's load, which must not be granted until this
    // core has the lock. It falls after the grant of the store, or after `data_ready` if there is
    // none, and stays low for at least a cycle.
    output logic        data_request,
    output logic        data_write,
    output logic        data_lock,
    output logic [31:0] data_address,
    output logic [ 3:0] data_bytes,    // the lanes that are loaded or stored
    output logic [31:0] data_out,
    input  logic        data_grant,
    input  logic        data_ready,
    input  logic [31:0] data_in,       // the whole word

    // Fills of the instruction cache. The request comes from a register, and is held up to the
    // cycle of `code_grant`. Later, 16 pulses of `code_ready` bring the line's words in order.
    output logic        code_request,
    output logic [31:0] code_address,  // a multiple of 64
    input  logic        code_grant,
    input  logic        code_ready,
    input  logic [31:0] code_in,

    // Empties one line of the cache, while not `running`. All must be emptied before the first job.
    input logic                             clear_code,
    input logic [$clog2(CODE_KIB * 16)-1:0] clear_line,

    // Events for the counters, each high for one cycle at a time.
    output logic retired,
    output logic fetch_stalled
);
  localparam bit SERIAL = MULTIPLY_CYCLES >= 34 && FLOAT_CYCLES >= 36;
  localparam bit DEEP = FLOAT_CYCLES >= 4 && FLOAT_DIVIDE_CYCLES >= 29;

  localparam logic [2:0] ILLEGAL = 1, BAD_FETCH = 2, STACK_OVERFLOW = 6;
  localparam logic [4:0] SP = 2;

  if (JUMP_CYCLES < 2 || MULTIPLY_CYCLES < 2 || DIVIDE_CYCLES < 34 || FLOAT_CYCLES < 3 ||
      FLOAT_DIVIDE_CYCLES < 28 || LOCAL_LOAD_CYCLES < 2) begin : too_fast
    $error("a core cannot be built with fewer `cycles` than these parameters' defaults");
  end

  logic active;  // the job has not ended, though a last store may outlast it
  logic valid;  // there is an instruction at `pc`
  logic first;  // this is its first cycle
  logic executing, finishes, jump, issue;

  // ---- Fetch and decode ----

  logic [31:0] next_pc, next_instruction, instruction, immediate, address;
  logic [4:0] rs1, rs2, rs3;
  logic hit, filling, bad_fetch, b_is_immediate, from_pc, writes_rd, illegal;
  logic is_integer, is_simple_float, is_upper, is_jump, is_branch, is_load, is_store, is_atomic;
  logic is_multiply, is_divide, is_float, is_float_divide, is_csr_read, is_csr_write, is_ecall;

  core_fetch #(
      .CODE_KIB(CODE_KIB),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) fetch (
      .target (address[31:1]),
      .starved(active && !valid && !stop),
      .*
  );

  // What is decoded behind a jump is dropped, which keeps the branch condition off this path.
  core_decode decode (
      .issue(active && (!valid || finishes)),
      .*
  );

  // ---- Registers ----

  logic [31:0] registers[32];
  logic [31:0] a, b, c, result;
  logic [31:0] sp;  // a copy, for the stack check
  logic [4:0] rd;
  logic writes;

  // Nothing writes x0, not even a core that has yet to be reset.
  initial registers[0] = 0;

  assign rd = instruction[11:7];
  assign a = registers[rs1];
  assign b = b_is_immediate ? immediate : registers[rs2];
  assign c = registers[rs3];
  assign address = (from_pc ? pc : a) + immediate;

  always_ff @(posedge clock) begin
    if (writes) registers[rd] <= result;
    if (writes && rd == SP) sp <= result;
  end

  // ---- Units ----

  logic [63:0] product;
  logic [31:0] alu_result, divider_result, fpu_result, loaded;
  logic [25:0] quotient;
  logic [2:0] access_fault;
  logic condition, multiplied, from_integer, root, small_divisor, moot, stepping, last_step;
  logic inexact, fpu_ready, accessed, arrived, due, unused_idle;
  logic [4:0] unused_rd;

  core_alu alu (
      .result(alu_result),
      .*
  );

  core_multiplier #(
      .SERIAL(SERIAL)
  ) multiplier (
      .start(first && (is_multiply || is_float)),
      .floats(is_float && !from_integer),
      .a_signed(is_float ? !instruction[20] : instruction[13] != instruction[12]),
      .b_signed(!instruction[13]),
      .finished(multiplied),
      .*
  );

  core_divider divider (
      .start(first && (is_divide || is_float_divide)),
      .is_signed(is_divide && !instruction[12]),
      .wants_remainder(instruction[13]),
      .floats(is_float_divide),
      .wanted(due && is_divide),
      .result(divider_result),
      .*
  );

  core_fpu #(
      .DEEP(DEEP)
  ) fpu (
      .start(first && (is_float || is_float_divide)),
      .divides(is_float_divide),
      .multiplied(multiplied && is_float),
      .product(product[47:0]),
      .ready(fpu_ready),
      .wanted(due && (is_float || is_float_divide)),
      .result(fpu_result),
      .*
  );

  core_access #(
      .LOCAL_KIB(LOCAL_KIB),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) access (
      .done  (accessed),
      .fault (access_fault),
      .result(loaded),
      .result_rd(unused_rd),
      .idle(unused_idle),
      .*
  );

  always_comb begin
    (* parallel_case *)
    case (1'b1)
      is_integer, is_simple_float: result = alu_result;
      is_load, is_atomic: result = loaded;
      is_float, is_float_divide: result = fpu_result;
      is_upper: result = address;
      is_jump: result = next_pc;
      is_multiply: result = instruction[13:12] == 0 ? product[31:0] : product[63:32];
      is_divide: result = divider_result;
      is_csr_read: result = instruction[20] ? 32'(index) : job;
      default: result = 'x;
    endcase
  end

  // ---- Sequence ----

  // Counts an instruction's cycles up to its last. A jump's very last is spent on its target.
  logic [7:0] elapsed;
  logic taken, faults;

  always_comb begin
    (* parallel_case *)
    case (1'b1)
      is_jump, is_branch: due = JUMP_CYCLES == 2 || elapsed == 8'(JUMP_CYCLES - 2);
      is_load, is_atomic: due = elapsed == 8'(LOCAL_LOAD_CYCLES - 1);
      is_multiply: due = elapsed == 8'(MULTIPLY_CYCLES - 1);
      is_divide: due = elapsed == 8'(DIVIDE_CYCLES - 1);
      is_float: due = elapsed == 8'(FLOAT_CYCLES - 1);
      is_float_divide: due = elapsed == 8'(FLOAT_DIVIDE_CYCLES - 1);
      default: due = 1'b1;
    endcase
  end

  always_comb begin
    if (!executing || is_ecall) finishes = 1'b0;
    else if (is_load || is_store || is_atomic) finishes = accessed;
    else if (is_float_divide) finishes = due && fpu_ready;
    else finishes = due || (JUMP_CYCLES > 2 && is_branch && !condition);
  end

  assign executing = valid && !illegal;
  assign taken = is_jump || (is_branch && condition);
  assign jump = executing && taken && due;
  assign issue = active && (!valid || finishes) && hit && !stop;
  assign writes = writes_rd && rd != 0 && (is_load || is_atomic ? arrived : finishes);
  assign faults = access_fault != 0;

  always_ff @(posedge clock) begin
    if (!valid || finishes) elapsed <= 0;
    else if (!due) elapsed <= elapsed + 8'd1;
    if (active && (!valid || finishes) && !faults) pc <= next_pc;

    first <= issue && !jump;
    if (!valid || finishes) valid <= issue && !jump;
    if (reset || start) begin
      {active, valid, cause} <= {!reset, 1'b0, 3'd0};
    end else if (faults || bad_fetch || (valid && (illegal || is_ecall))) begin
      {active, valid} <= 2'b00;
      cause <= bad_fetch ? BAD_FETCH : illegal ? ILLEGAL : access_fault;
    end else if (stop && !valid && !filling) begin
      active <= 1'b0;
    end
  end

  always_comb begin
    case (cause)
      ILLEGAL: fault_value = instruction;
      BAD_FETCH: fault_value = pc;
      STACK_OVERFLOW: fault_value = sp;
      default: fault_value = data_address;
    endcase
  end

  assign running = active || data_request;
  assign retired = finishes && !faults;
  assign fetch_stalled = filling;
endmodule
