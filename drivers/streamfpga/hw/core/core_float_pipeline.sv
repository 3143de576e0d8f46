// The multiplier, the FPU and the divider of a dual-issue core, which share a way to the registers.
//
// An instruction can enter in every cycle. It spends that on reading its operands, and writes its
// result four cycles later. A division keeps the operands' registers, so nothing enters behind it.
module core_float_pipeline (
    input logic clock,
    input logic clear,

    input logic        enters,
    input logic [31:0] entering_instruction,
    input logic [ 3:0] entering_kind,         // multiply, divide, float, float divide
    input logic [95:0] entering_operands,     // a, b, c

    output logic        dividing,  // nothing may enter in the next cycle
    output logic        idle,
    output logic [ 4:0] rd,        // 0 unless there is a result
    output logic [31:0] result
);
  // From the cycle after a division has entered to the one before its result is written.
  localparam int DIVIDE_CYCLES = 32, FLOAT_DIVIDE_CYCLES = 28;

  logic [31:0] instruction, a, b, c;
  logic is_multiply, is_divide, is_float, is_float_divide, first;

  always_ff @(posedge clock) begin
    first <= enters && !clear;
    if (enters) begin
      instruction <= entering_instruction;
      {is_multiply, is_divide, is_float, is_float_divide} <= entering_kind;
      {a, b, c} <= entering_operands;
    end
  end

  // ---- What is under way ----

  logic [14:0] destinations;  // of the last three stages
  logic [2:0] floats;  // those stages have a float instruction
  logic [5:0] left;  // cycles of a division
  logic divided, quotient_due, fpu_ready;

  assign divided = dividing && left == 0 && (is_divide || fpu_ready);
  assign idle = !first && !dividing && destinations == 0;
  assign rd = destinations[14:10];

  always_ff @(posedge clock) begin
    destinations <= {destinations[9:0], first && !dividing ? instruction[11:7] : 5'b0};
    if (divided) destinations[14:10] <= instruction[11:7];
    floats <= {floats[1:0], first && is_float};
    quotient_due <= divided;
    dividing <= enters ? entering_kind[2] || entering_kind[0] : dividing && !divided;
    if (enters) left <= 6'(entering_kind[2] ? DIVIDE_CYCLES : FLOAT_DIVIDE_CYCLES);
    else if (left != 0) left <= left - 6'd1;
    if (clear) {destinations, dividing} <= 0;
  end

  // ---- Units ----

  logic [63:0] product;
  logic [31:0] fpu_result, divider_result, multiplier_result;
  logic [25:0] quotient;
  logic from_integer, root, small_divisor, moot, stepping, last_step, inexact;
  logic wants_high, unused_finished;

  core_multiplier multiplier (
      .start(first && (is_multiply || is_float)),
      .floats(is_float && !from_integer),
      .a_signed(is_float ? !instruction[20] : instruction[13] != instruction[12]),
      .b_signed(!instruction[13]),
      .finished(unused_finished),
      .*
  );

  always_ff @(posedge clock) wants_high <= instruction[13:12] != 0;

  delay #(
      .WIDTH (32),
      .CYCLES(2)
  ) products (
      .clock,
      .now(wants_high ? product[63:32] : product[31:0]),
      .earlier(multiplier_result)
  );

  core_divider divider (
      .start(first && dividing),
      .is_signed(is_divide && !instruction[12]),
      .wants_remainder(instruction[13]),
      .floats(is_float_divide),
      .wanted(quotient_due && is_divide),
      .result(divider_result),
      .*
  );

  core_fpu #(
      .DEEP(1),
      .PIPELINED(1)
  ) fpu (
      .start(first && (is_float || is_float_divide)),
      .divides(is_float_divide),
      .multiplied(floats[0]),
      .product(product[47:0]),
      .ready(fpu_ready),
      .wanted(floats[2] || (quotient_due && is_float_divide)),
      .result(fpu_result),
      .*
  );

  always_comb begin
    if (quotient_due) result = is_divide ? divider_result : fpu_result;
    else result = floats[2] ? fpu_result : multiplier_result;
  end
endmodule
