// The float instructions that round. All are c + a * b, with the operands that core_decode chooses;
// a quotient or a root takes the place of the product.
//
//     align     shifts c to the product's exponent, while the multiplier works
//     add       gives an exact sum in two's complement, and finds its leading digit
//     round     shifts that digit to the top, takes the magnitude and rounds it
//
// The sum has a sign and 76 bits. What is shifted out of it only sets `sticky`.
//
//     75            52 51 50 49                              2 1 0
//     [ c, unshifted  ]     [ product                         ]
//                                            26 [ quotient     ]
//
// An unshifted c is so much greater than the product that it is the rounded result, so c never has
// to move left. `room` is the biased exponent of bit 75, less 1: how far the sum may move left
// before it is subnormal. Subnormal operands are just significands with leading zeros.
module core_fpu #(
    parameter bit DEEP = 0,  // finds the leading digit in a cycle of its own
    // With DEEP: can start in every cycle, since the inputs of all but a division may then change.
    parameter bit PIPELINED = 0
) (
    input logic        clock,
    input logic        start,
    input logic [31:0] instruction,
    input logic        divides,
    input logic [31:0] a,
    input logic [31:0] b,
    input logic [31:0] c,

    output logic        from_integer,
    input  logic        multiplied,
    input  logic [47:0] product,

    // As in core_divider.
    output logic        root,
    output logic        small_divisor,
    output logic        moot,
    input  logic        stepping,
    input  logic        last_step,
    input  logic [25:0] quotient,
    input  logic        inexact,

    output logic        ready,   // from the cycle after `start`: a division has its result
    input  logic        wanted,
    output logic [31:0] result
);
  localparam logic [2:0] RTZ = 1, RDN = 2, RUP = 3, RMM = 4;

  // Results that need no arithmetic, by the bits of their exponent, the top bit of their fraction
  // and its others. `special` has the sign before these.
  localparam logic [2:0] ZERO = 3'b000, INFINITY = 3'b100, NAN = 3'b110, ONES = 3'b111;

  logic fused, to_integer, is_unsigned;
  assign fused = !instruction[4];
  assign to_integer = !fused && instruction[31] && !instruction[28];
  assign from_integer = !fused && instruction[31] && instruction[28];
  assign is_unsigned = instruction[20];
  assign root = divides && instruction[30];
  assign small_divisor = b[30:23] == 0 && b[22:0] != 0;

  // ---- Align ----

  logic [75:0] addend;
  logic [76:0] aligned_early;
  logic [23:0] c_significand;
  logic [6:0] c_shift;
  logic signed [9:0] room;
  logic addend_sticky, addend_sign, subtract;
  logic [3:0] special;

  function automatic logic [9:0] exponent_of(input logic [7:0] field);
    exponent_of = {2'b0, field[7:1], field[0] || field == 0};
  endfunction

  function automatic logic is_zero(input logic [30:0] size);
    is_zero = size[30:23] == 0 && size[22:0] == 0;
  endfunction

  function automatic logic is_infinite(input logic [30:0] size);
    is_infinite = size[30:23] == 255 && size[22:0] == 0;
  endfunction

  function automatic logic is_nan(input logic [30:0] size);
    is_nan = size[30:23] == 255 && size[22:0] != 0;
  endfunction

  // The room that the product asks for. A quotient's is that of its first bit, and falls with
  // each further one. An integer has its units at bit 2 as an operand, and at 5 as a result.
  function automatic logic [9:0] room_of_product(input logic [9:0] x, y);
    logic [9:0] bias;
    // ~y is -y - 1, which the bias makes up for.
    bias = !divides ? -10'd101 : root ? 10'd275 : small_divisor ? 10'd232 : 10'd201;
    room_of_product = x + (divides ? ~y : y) + bias;
    if (root) room_of_product = room_of_product >> 1;
    if (from_integer) room_of_product = 199;
    if (to_integer) room_of_product = 196;
  endfunction

  // The addend, and below it whether anything was shifted out.
  function automatic logic [76:0] aligned(input logic [23:0] significand, input logic [6:0] amount);
    logic [75:0] unshifted;
    unshifted = {significand, 52'b0};
    aligned = {unshifted >> amount, (unshifted & ~({76{1'b1}} << amount)) != 0};
  endfunction

  // A pipeline leaves the shift to the next stage, which has more time to spare.
  assign {addend, addend_sticky} = PIPELINED ? aligned(c_significand, c_shift) : aligned_early;

  task automatic align;
    logic [9:0] product_room, addend_room, distance;
    logic [6:0] amount;
    logic multiplies, anchored;
    product_room = room_of_product(exponent_of(a[30:23]), exponent_of(b[30:23]));
    addend_room = exponent_of(c[30:23]) - 10'd1;
    distance = product_room - addend_room;
    multiplies = !divides && !from_integer && !to_integer;
    anchored = distance[9] || (multiplies && (is_zero(a[30:0]) || is_zero(b[30:0])));
    amount = anchored ? 0 : distance[8:7] != 0 ? 127 : distance[6:0];

    {c_significand, c_shift} <= {c[30:23] != 0, c[22:0], amount};
    if (!PIPELINED) aligned_early <= aligned({c[30:23] != 0, c[22:0]}, amount);
    // An integer that fits is moved by just this much, which puts its units at window[1].
    room <= to_integer ? 10'd32 : anchored ? addend_room : product_room;
  endtask

  // Settles the signs, and the results of infinities and NaNs.
  task automatic screen;
    logic product_sign, c_sign, a_zero, b_zero, a_infinite, b_infinite, c_infinite;
    logic infinite, invalid, below_zero;

    // Where there is no c, its zero takes the product's sign and so changes nothing.
    product_sign = !from_integer && (a[31] ^ b[31] ^ (fused && instruction[3]));
    if (fused) c_sign = c[31] ^ instruction[2];
    else if (instruction[28]) c_sign = product_sign;
    else c_sign = c[31] ^ instruction[27];
    addend_sign <= c_sign;
    subtract <= product_sign != c_sign;

    a_zero = is_zero(a[30:0]);
    b_zero = is_zero(b[30:0]);
    a_infinite = is_infinite(a[30:0]);
    b_infinite = is_infinite(b[30:0]);
    c_infinite = is_infinite(c[30:0]);
    infinite = a_infinite || (divides ? b_zero && !root : b_infinite);
    below_zero = a[31] && !is_nan(a[30:0]);
    if (root) invalid = a[31] && !a_zero;
    else if (divides) invalid = (a_zero && b_zero) || (a_infinite && b_infinite);
    else invalid = infinite && (a_zero || b_zero || (c_infinite && product_sign != c_sign));
    invalid = invalid || is_nan(a[30:0]) || is_nan(b[30:0]) || is_nan(c[30:0]);

    if (to_integer) begin
      moot <= a[30:23] >= (is_unsigned ? 159 : 158) || (is_unsigned && below_zero);
      special <= {below_zero != is_unsigned, below_zero ? ZERO : ONES};
    end else begin
      moot <= !from_integer &&
          (invalid || infinite || c_infinite || (divides && (a_zero || b_infinite)));
      if (invalid) special <= {1'b0, NAN};
      else if (c_infinite) special <= {c_sign, INFINITY};
      else special <= {product_sign, infinite ? INFINITY : ZERO};
    end
  endtask

  always_ff @(posedge clock) begin
    if (start) begin
      align;
      screen;
    end else if (divides && stepping && !last_step) begin
      room <= room - 10'sd1;
    end
  end

  // ---- What the later stages need to know of their instructions ----

  localparam int STAGE = PIPELINED ? 1 : 0;  // the cycles for which each must keep it

  logic [8:0] limit;  // the room, or 0 if that is negative
  logic [3:0] result_special;
  logic [2:0] rounding;
  logic adds_integer, adds_quotient, sum_sticky, sum_sign, sum_subtracts, sum_is_quotient;
  logic result_is_integer, result_is_quotient, result_is_special;

  delay #(
      .WIDTH (2),
      .CYCLES(STAGE)
  ) to_add (
      .clock,
      .now({from_integer, divides}),
      .earlier({adds_integer, adds_quotient})
  );
  delay #(
      .WIDTH (13),
      .CYCLES(STAGE)
  ) to_locate (
      .clock,
      .now({room < 0 ? 9'b0 : room[8:0], addend_sticky, addend_sign, subtract, adds_quotient}),
      .earlier({limit, sum_sticky, sum_sign, sum_subtracts, sum_is_quotient})
  );
  delay #(
      .WIDTH (5),
      .CYCLES(3 * STAGE)
  ) kind_to_round (
      .clock,
      .now({instruction[14:12], to_integer, divides}),
      .earlier({rounding, result_is_integer, result_is_quotient})
  );
  delay #(
      .WIDTH (5),
      .CYCLES(2 * STAGE)
  ) special_to_round (
      .clock,
      .now({moot, special}),
      .earlier({result_is_special, result_special})
  );

  // ---- Add ----

  // The 40 bits that hold the leading digit in their top 16, and how far that is from the top.
  logic [39:0] window;
  logic [3:0] shift;
  logic [8:0] top_exponent;  // of the window's first bit
  logic sticky, negative, sign;

  function automatic logic [76:0] added();
    logic [76:0] term;
    term = {{27{adds_integer && product[47]}}, adds_quotient ? 48'(quotient[25:1]) : product, 2'b0};
    added = {1'b0, addend} + (subtract ? ~term : term) + 77'(subtract);
    added[1] = added[1] || (adds_quotient && quotient[0]);
  endfunction

  // Counts to 15 at most.
  function automatic logic [3:0] leading_zeros(input logic [15:0] bits);
    logic [15:0] rest;
    rest = bits;
    for (int i = 3; i >= 0; i--) begin
      leading_zeros[i] = rest >> (16 - (1 << i)) == 0;
      if (leading_zeros[i]) rest = rest << (1 << i);
    end
  endfunction

  logic [76:0] sum;

  task automatic locate;
    logic [39:0] bits;
    logic [15:0] signs;
    logic [3:0] empty, fine;
    logic [2:0] coarse;
    logic dropped, cancelled;
    signs = {16{sum[76]}};
    for (int i = 0; i < 4; i++) empty[i] = sum[75-16*i-:16] == signs;

    coarse = 4;
    for (int i = 3; i >= 0; i--) if (!empty[i] || limit[8:4] == 5'(i)) coarse = 3'(i);
    case (coarse)
      0: {bits, dropped} = {sum[75:36], sum[35:0] != 0};
      1: {bits, dropped} = {sum[59:20], sum[19:0] != 0};
      2: {bits, dropped} = {sum[43:4], sum[3:0] != 0};
      3: {bits, dropped} = {sum[27:0], 13'b0};
      default: {bits, dropped} = {sum[11:0], 29'b0};
    endcase

    fine = leading_zeros(bits[39:24] ^ signs);
    if (limit[8:4] == 5'(coarse) && fine > limit[3:0]) fine = limit[3:0];

    window <= bits;
    shift <= fine;
    top_exponent <= limit - 9'({coarse, 4'b0}) + 9'd1;
    sticky <= dropped || sum_sticky;
    negative <= sum[76];

    // Terms that cancel give +0.
    cancelled = sum_subtracts && !sum[76] && empty == 15 && sum[11:0] == 0;
    sign <= sum_sign != sum[76] && !cancelled;
  endtask

  logic adding, locating;
  assign adding = (multiplied && (PIPELINED || !start)) || (divides && last_step && !start);

  if (DEEP) begin : deep
    always_ff @(posedge clock) begin
      locating <= adding;
      if (adding) sum <= added();
    end
  end else begin : shallow
    assign locating = adding;
    always_comb begin
      sum = 'x;
      if (adding) sum = added();
    end
  end

  always_ff @(posedge clock) begin
    if (locating) locate;
    ready <= !start && (ready || (locating && sum_is_quotient));
  end

  // ---- Round ----

  // Whether to add 1 to a number that has been rounded down, or whose magnitude has been.
  function automatic logic rounds_up(input logic odd, input logic half, input logic more);
    case (rounding)
      RTZ: rounds_up = (half || more) && negative;
      RDN: rounds_up = (half || more) && negative != sign;
      RUP: rounds_up = (half || more) && negative == sign;
      RMM: rounds_up = half && (more || !negative);
      default: rounds_up = half && (more || odd);
    endcase
  endfunction

  // A carry out of the fraction raises the exponent, up to that of infinity.
  function automatic logic [31:0] rounded(input logic beyond_window);
    logic [39:0] bits;
    logic [31:0] value;
    logic [8:0] exponent;  // of the result, unless that is subnormal
    logic more, normal, up, negate;
    exponent = top_exponent - 9'(shift);
    bits = window;
    more = beyond_window;
    // A step that is left out puts some bits beyond the reach of the rest.
    for (int i = 3; i >= 0; i--) begin
      if (shift[i]) bits = bits << (1 << i);
      else more = more || (bits[14:0] & 15'(((1 << (1 << i)) - 1) << (16 - (2 << i)))) != 0;
    end
    normal = bits[39] != negative;

    if (result_is_integer) begin
      negate = sign;
      value = negate ? ~window[32:1] : window[32:1];
      up = rounds_up(window[1], window[0], sticky);
    end else begin
      negate = negative;
      value = {sign, normal ? exponent[7:0] : 8'b0, negate ? ~bits[38:16] : bits[38:16]};
      up = rounds_up(bits[16], bits[15], more);
    end

    if (result_is_special)
      rounded = {result_special[3], {8{result_special[2]}}, result_special[1],
                 {22{result_special[0]}}};
    else if (normal && exponent >= 255) rounded = {sign, 8'hff, 23'b0};
    else rounded = value + 32'(up != negate);
  endfunction

  always_comb begin
    result = 'x;
    if (wanted) result = rounded(sticky || (result_is_quotient && inexact));
  end

  logic unused;
  assign unused = ^instruction;
endmodule
