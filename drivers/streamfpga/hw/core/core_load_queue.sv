// The loads that a dual-issue core has under way. One returns in a cycle: a load from local memory
// in the cycle after it has begun, and otherwise the oldest whose word has arrived.
//
// The queue cannot overflow, since it grows only while the data port has all of its loads.
module core_load_queue (
    input logic clock,
    input logic reset,

    input logic       begins,
    input logic       is_local,
    input logic [4:0] rd,
    input logic [4:0] form,      // what else must be remembered

    input logic [31:0] local_word,
    input logic        data_ready,
    input logic [31:0] data_in,

    // These come from registers, since the scoreboard needs them early.
    output logic        returns,
    output logic [ 4:0] returning_rd,    // 0 unless a load returns
    output logic [ 4:0] returning_form,
    output logic [31:0] word,
    output logic        idle
);
  logic [9:0] loads[16];
  logic [31:0] words[16];
  logic [3:0] asked, arrived, chosen, last_chosen;  // counts
  logic [9:0] last_load;
  logic asks, overtakes, overtook, chooses_oldest;

  assign overtakes = begins && is_local;
  assign chooses_oldest = !overtakes && (data_ready || arrived != chosen);
  assign word = overtook ? local_word : words[last_chosen];
  assign idle = !asks && !returns && asked == chosen;

  always_ff @(posedge clock) begin
    {asks, last_load} <= {begins && !is_local, rd, form};
    if (asks) loads[asked] <= last_load;
    if (asks) asked <= asked + 4'd1;
    if (data_ready) words[arrived] <= data_in;
    if (data_ready) arrived <= arrived + 4'd1;

    {overtook, last_chosen} <= {overtakes, chosen};
    if (chooses_oldest) chosen <= chosen + 4'd1;
    returns <= overtakes || chooses_oldest;
    {returning_rd, returning_form} <= overtakes ? {rd, form} : loads[chosen];
    if (!overtakes && !chooses_oldest) returning_rd <= 0;
    if (reset) {asks, asked, arrived, chosen} <= 0;
  end
endmodule
