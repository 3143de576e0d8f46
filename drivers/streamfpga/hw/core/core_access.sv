// Loads, stores and atomics, with the local memory and the two CSRs that govern them.
//
// An access is checked in its first cycle, and goes to local memory or into the registers of the
// data port. A store is then over, so the port is a buffer of one entry, for which the next access
// waits. If PIPELINED, a load is over as well, and its result follows through core_load_queue.
module core_access #(
    parameter int LOCAL_KIB = 16,
    parameter int ADDRESS_BITS = 31,
    parameter bit PIPELINED = 0
) (
    input logic        clock,
    input logic        reset,
    input logic        start,
    input logic [31:0] memory_bytes,
    input logic [31:0] writable,
    input logic [31:0] sp,

    input logic        executing,  // a legal instruction; all below stay until it is `done`
    input logic [31:0] instruction,
    input logic        is_load,
    input logic        is_store,
    input logic        is_atomic,
    input logic        is_csr_write,
    input logic [31:0] address,
    input logic [31:0] a,
    input logic [31:0] b,
    input logic        due,  // a load from local memory has taken its time

    output logic        done,
    output logic [ 2:0] fault,    // a CAUSE, or 0
    output logic        arrived,  // `result` is ready. An atomic is done a cycle or more later
    output logic [31:0] result,
    output logic [ 4:0] result_rd,  // 0 unless there is a result
    output logic        idle,       // no load is under way

    // As in stream_core.
    output logic        data_request,
    output logic        data_write,
    output logic        data_lock,
    output logic [31:0] data_address,
    output logic [ 3:0] data_bytes,
    output logic [31:0] data_out,
    input  logic        data_grant,
    input  logic        data_ready,
    input  logic [31:0] data_in
);
  localparam logic [2:0] BAD_LOAD = 3, BAD_STORE = 4, MISALIGNED = 5, STACK_OVERFLOW = 6;
  localparam logic [31:0] NO_LOCAL_MEMORY = 32'hffff0000;
  localparam int LOCAL_BITS = $clog2(LOCAL_KIB * 1024);

  logic [1:0] size;
  logic is_lr, is_sc;
  assign size  = instruction[13:12];
  assign is_lr = is_atomic && instruction[28:27] == 2;
  assign is_sc = is_atomic && instruction[28:27] == 3;

  // ---- Where it goes ----

  logic [31:2] local_base, offset;
  logic [31:0] stack_limit;
  logic loading, closing;  // it waits for its data; an atomic waits for its store's grant
  logic port_free, begins, is_local, was_local, misaligned;

  always_ff @(posedge clock) begin
    if (start) {local_base, stack_limit} <= {NO_LOCAL_MEMORY[31:2], 32'b0};
    else if (executing && is_csr_write && instruction[20]) stack_limit <= a;
    else if (executing && is_csr_write) local_base <= a[31:2];
  end

  assign port_free = !data_request || data_grant;
  assign begins = executing && (is_load || is_store || is_atomic) && !loading && !closing &&
      port_free && (idle || !is_atomic);
  assign offset = address[31:2] - local_base;
  assign is_local = offset[31:LOCAL_BITS] == 0;
  assign misaligned = size[1] ? address[1:0] != 0 : size[0] && address[0];

  function automatic logic is_below(input logic [ADDRESS_BITS:0] limit);
    is_below = {1'b0, address[ADDRESS_BITS-1:0]} < limit;
  endfunction

  function automatic logic [2:0] checked(input logic stores);
    if (misaligned) checked = MISALIGNED;
    else if (is_local) checked = 0;
    else if (sp < stack_limit) checked = STACK_OVERFLOW;
    else if (address[31:ADDRESS_BITS] != 0 || address[ADDRESS_BITS-1:12] == 0 ||
          !is_below({memory_bytes[ADDRESS_BITS:6], 6'b0}) ||
          (stores && is_below({writable[31:ADDRESS_BITS] != 0, writable[ADDRESS_BITS-1:0]})))
      checked = stores ? BAD_STORE : BAD_LOAD;
    else checked = 0;
  endfunction

  always_comb begin
    fault = 0;
    if (begins) fault = checked(!is_load && !is_lr);
  end

  // ---- What it reads ----

  logic [31:0] local_word, word;
  logic [31:2] reserved_address;
  logic [31:0] reserved_value;
  logic reserved, unchanged, stores_back;

  // The load that returns: its funct3, and where it lies in its word.
  logic [2:0] load_form;
  logic [1:0] load_byte;
  logic returns;

  if (PIPELINED) begin : queued
    logic unused_due;
    assign unused_due = due;

    // An aligned access to local memory never faults.
    core_load_queue queue (
        .begins(begins && !is_store && (is_local ? !misaligned : fault == 0)),
        .rd(instruction[11:7]),
        .form({instruction[14:12], address[1:0]}),
        .returning_rd(result_rd),
        .returning_form({load_form, load_byte}),
        .*
    );
  end else begin : awaited
    assign result_rd = returns ? instruction[11:7] : '0;
    assign load_form = instruction[14:12];
    assign load_byte = data_address[1:0];
    assign word = was_local ? local_word : data_in;
    assign returns = loading && (was_local ? due : data_ready);
    assign idle = !loading;
  end

  assign arrived = loading && returns;
  assign unchanged = reserved && reserved_address == data_address[31:2] && reserved_value == word;
  assign stores_back = arrived && is_atomic && !is_lr && (!is_sc || unchanged);
  assign done = is_load && !PIPELINED ? arrived : (!is_atomic || closing) && port_free;

  function automatic logic [31:0] extended(input logic is_signed);
    logic [15:0] half;
    logic [7:0] single;
    logic fill;
    half = load_byte[1] ? word[31:16] : word[15:0];
    single = load_byte[0] ? half[15:8] : half[7:0];
    fill = is_signed && (load_form[0] ? half[15] : single[7]);
    extended[31:16] = load_form[1] ? word[31:16] : {16{fill}};
    extended[15:0] = {load_form[1:0] != 0 ? half[15:8] : {8{fill}}, single};
  endfunction

  always_comb begin
    result = 'x;
    if (loading || PIPELINED) result = loading && is_sc ? 32'(!unchanged) : extended(!load_form[2]);
  end

  always_ff @(posedge clock) begin
    if (start) reserved <= 1'b0;
    else if (arrived && (is_lr || is_sc)) reserved <= is_lr;
    if (arrived && is_lr) {reserved_address, reserved_value} <= {data_address[31:2], word};
  end

  // ---- What it writes ----

  // An atomic's operand waits in `data_out` for the word.
  function automatic logic [31:0] modified();
    logic [32:0] sum;
    logic compares, less;
    compares = instruction[31];
    sum = {1'b0, word} + {1'b0, compares ? ~data_out : data_out};
    less = !sum[32] ^ (!instruction[30] && word[31] != data_out[31]);
    if (instruction[27]) modified = data_out;
    else if (compares) modified = less != instruction[29] ? word : data_out;
    else
      case (instruction[30:29])
        0: modified = sum[31:0];
        1: modified = word ^ data_out;
        2: modified = word | data_out;
        3: modified = word & data_out;
      endcase
  endfunction

  logic [31:0] stored;
  logic [3:0] lanes;
  assign lanes = size[1] ? 4'hf : size[0] ? (address[1] ? 4'hc : 4'h3) : 4'h1 << address[1:0];

  always_comb begin
    stored = size[1] ? b : size[0] ? {2{b[15:0]}} : {4{b[7:0]}};
    if (loading && is_atomic) stored = modified();
  end

  logic writes_local;
  assign writes_local = loading ? stores_back && was_local :
      begins && is_store && is_local && !misaligned;

  // What is read in the cycle of a write is never used.
  (* no_rw_check *)
  logic [31:0] local_memory[LOCAL_KIB * 256];

  always_ff @(posedge clock) begin
    if (begins) local_word <= local_memory[offset[LOCAL_BITS-1:2]];
    if (writes_local) begin
      for (int i = 0; i < 4; i++)
        if (lanes[i]) local_memory[offset[LOCAL_BITS-1:2]][8*i+:8] <= stored[8*i+:8];
    end
  end

  // ---- The port ----

  always_ff @(posedge clock) begin
    if (begins) {data_address, data_bytes, was_local} <= {address, lanes, is_local};
    if (begins || stores_back) {data_out, data_write} <= {stored, !begins || is_store};

    if (reset) begin
      {data_request, data_lock, loading, closing} <= 0;
    end else if (begins) begin
      data_request <= fault == 0 && !is_local;
      data_lock <= fault == 0 && !is_local && is_atomic;
      loading <= fault == 0 && (PIPELINED ? is_atomic : !is_store);
    end else if (arrived) begin
      data_request <= stores_back && !was_local;
      data_lock <= stores_back && !was_local;
      {loading, closing} <= {1'b0, is_atomic};
    end else if (port_free) begin
      {data_request, closing} <= 0;
      if (closing) data_lock <= 1'b0;
    end
  end

  logic unused;
  assign unused = ^{instruction, memory_bytes};
endmodule
