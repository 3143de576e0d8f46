// Serves requests in rounds. A round holds those that were up when it began, lowest number first.
// So nobody starves, and a request never overtakes an older one with a lower number.
//
// A request must stay up until it is taken, and once made, a choice stands until then. But with
// WITHDRAWALS, a request that falls leaves its round.
module arbiter #(
    parameter  int CLIENTS = 2,
    parameter  bit WITHDRAWALS = 0,
    parameter  int CYCLES = 0,  // that a choice takes. With 1, no two `take`s may be adjacent
    localparam int BITS = CLIENTS > 1 ? $clog2(CLIENTS) : 1
) (
    input  logic               clock,
    input  logic               reset,
    input  logic [CLIENTS-1:0] requests,
    input  logic               take,
    output logic [   BITS-1:0] choice,
    output logic [CLIENTS-1:0] grants
);
  logic [CLIENTS-1:0] round, standing, candidates, first, chosen;
  logic [BITS-1:0] number;

  // The clients whose number has a certain bit set.
  function automatic logic [CLIENTS-1:0] numbers_with(input int position);
    for (int i = 0; i < CLIENTS; i++) numbers_with[i] = (i >> position) % 2 == 1;
  endfunction

  assign standing = WITHDRAWALS ? round & requests : round;
  assign candidates = standing != 0 ? standing : requests;
  assign first = candidates & -candidates;
  assign grants = take ? chosen : '0;

  delay #(
      .WIDTH (CLIENTS + BITS),
      .CYCLES(CYCLES)
  ) choosing (
      .clock,
      .now({first, number}),
      .earlier({chosen, choice})
  );

  for (genvar b = 0; b < BITS; b++) begin : encode
    localparam logic [CLIENTS-1:0] NUMBERS = numbers_with(b);
    assign number[b] = (first & NUMBERS) != 0;
  end

  always_ff @(posedge clock) round <= reset ? '0 : candidates & ~grants;
endmodule
