// Walks the windows of LOAD and STORE descriptors, and starts the fills that cores demand.
//
// For each line it gives the line's bank an order, and has the answer by the next cycle:
//   map        unless the line is mapped, put it in `way`, and write back what was there
//   fill       with `map`, also fill the slot if it was clean; alone, fill it unless it is filled
//   clean      write back the line
//   clean_set  write back one line of its set
// With `discards`, a write-back only marks the bytes clean.
// The bank refuses, and changes nothing, if the slot is busy or a burst is needed but not allowed.
module mover #(
    parameter  int ADDRESS_BITS = 27,
    parameter  int SETS = 256,
    parameter  int WAYS = 8,
    parameter  int OUTSTANDING_BURSTS = 2,
    parameter  bit CAN_DISCARD = 0,
    parameter  bit PIPELINED = 0,  // takes a third cycle for each line, for a faster clock
    localparam int LINE_BITS = ADDRESS_BITS - 6,
    localparam int WAY_BITS = WAYS > 1 ? $clog2(WAYS) : 1
) (
    input logic               clock,
    input logic               reset,
    input logic [LINE_BITS:0] memory_lines,

    // The descriptor as it arrives, and its ring.
    input  logic        beat_valid,
    input  logic [ 2:0] beat_number,
    input  logic [31:0] beat_data,
    input  logic        start,
    output logic        finished,
    output logic        bad_address,
    output logic        cleans_everything,

    input  logic                 demand,
    input  logic [LINE_BITS-1:0] demanded_line,
    output logic                 demand_met,

    output logic                 asks,
    output logic [LINE_BITS-1:0] line,
    output logic [ WAY_BITS-1:0] way,
    output logic                 order_map,
    output logic                 order_fill,
    output logic                 order_clean,
    output logic                 order_clean_set,
    output logic                 discards,
    output logic                 may_burst,
    input  logic                 granted,
    input  logic                 answered,
    input  logic                 refused,
    input  logic                 starts_fill,
    input  logic                 starts_write_back,

    input logic burst_waiting,  // for the DRAM port
    input logic released,
    input logic fill_ended,
    input logic write_back_ended
);
  localparam int COUNT_BITS = $clog2(OUTSTANDING_BURSTS + 1);
  localparam logic [25:0] FIRST_LINE = 26'h1000 / 64;

  logic loads, fetch, everything;
  logic [31:0] row_address, last_byte, rows, pitch, next_row_address;
  logic [25:0] own_line, lines_done;  // of this row
  logic walking, ends_row, in_memory;

  logic just_asked;
  logic for_core;  // the order is for a demand
  logic owes_fill;  // the line is mapped, but its victim had to leave first
  logic waits_for_slot, waits_for_burst;
  logic [COUNT_BITS-1:0] under_way;
  logic obeyed, ends_line, advances;

  assign next_row_address = row_address + pitch;
  assign ends_row = {lines_done, ~row_address[5:0]} >= last_byte;
  assign in_memory = own_line >= FIRST_LINE && 27'(own_line) < 27'(memory_lines);
  assign finished = walking && (everything ? own_line[$clog2(SETS)] : rows == 0);
  assign bad_address = walking && !everything && rows != 0 && !in_memory;
  assign cleans_everything = start && !loads && rows == 0;

  assign may_burst = !burst_waiting && under_way != COUNT_BITS'(OUTSTANDING_BURSTS);
  assign asks = !just_asked && !(PIPELINED && advances) && !waits_for_slot &&
                (may_burst || !waits_for_burst) &&
                (for_core || (walking && !finished && !bad_address && !demand));
  assign line = for_core ? demanded_line : own_line[LINE_BITS-1:0];
  assign order_map = !for_core && loads && !owes_fill;
  assign order_fill = for_core || (loads && fetch);
  assign order_clean = !for_core && !loads && !everything;
  assign order_clean_set = !for_core && everything;
  assign discards = CAN_DISCARD && !loads && fetch;  // the two flags share a byte

  assign obeyed = answered && !refused;
  assign demand_met = obeyed && for_core;
  assign ends_line = obeyed && !for_core && !(starts_write_back && (everything || order_fill));

  delay #(
      .CYCLES(PIPELINED ? 1 : 0)
  ) to_advance (
      .clock,
      .now(ends_line),
      .earlier(advances)
  );

  always_ff @(posedge clock) begin
    if (beat_valid) begin
      case (beat_number)
        0: begin
          loads <= beat_data[0];  // the ring starts only LOAD, 1, and STORE, 2
          way <= WAY_BITS'((beat_data >> 8) % WAYS);
          fetch <= beat_data[23:16] != 0;
        end
        3: row_address <= beat_data;
        4: last_byte <= beat_data - 1;
        5: rows <= beat_data;
        6: pitch <= beat_data;
        default: ;
      endcase
    end

    if (start) begin
      everything <= cleans_everything;
      own_line <= cleans_everything ? '0 : row_address[31:6];
      lines_done <= 0;
    end else if (advances && ends_row && !everything) begin
      row_address <= next_row_address;
      own_line <= next_row_address[31:6];
      lines_done <= 0;
      rows <= rows - 1;
    end else if (advances) begin
      own_line   <= own_line + 1;
      lines_done <= lines_done + 1;
    end

    walking <= start || (walking && !finished);
    just_asked <= granted;
    for_core <= for_core ? !demand_met : demand;
    if (obeyed && !for_core) owes_fill <= loads && !ends_line;
    if (answered) waits_for_burst <= refused && !may_burst;
    waits_for_slot <= answered ? refused && may_burst : waits_for_slot && !released;
    under_way <= under_way + COUNT_BITS'(starts_fill || (starts_write_back && !discards)) -
        COUNT_BITS'(fill_ended) - COUNT_BITS'(write_back_ended);

    if (reset) begin
      {walking, just_asked, for_core, owes_fill, waits_for_slot, waits_for_burst} <= 0;
      under_way <= 0;
    end
  end
endmodule
