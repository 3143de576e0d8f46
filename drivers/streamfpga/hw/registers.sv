// The AXI4-Lite slave, and the registers that the host writes. It takes an address from the bus
// before it raises `ready`, and so needs no copy.
module registers #(
    parameter int MACHINE_VERSION = 1,
    parameter int CLOCK_MHZ = 100,
    parameter int CLUSTERS = 2,
    parameter int CORES = 4,
    parameter int LOCAL_KIB = 16,
    parameter int SRF_KIB = 128,
    parameter int SRF_WAYS = 8,
    parameter int ADDRESS_BITS = 27
) (
    input logic clock,
    input logic bus_reset,

    input  logic [11:0] s_axil_awaddr,
    input  logic        s_axil_awvalid,
    output logic        s_axil_awready,
    input  logic [31:0] s_axil_wdata,
    input  logic [ 3:0] s_axil_wstrb,
    input  logic        s_axil_wvalid,
    output logic [ 1:0] s_axil_bresp,
    output logic        s_axil_bvalid,
    input  logic        s_axil_bready,
    input  logic [11:0] s_axil_araddr,
    input  logic        s_axil_arvalid,
    output logic        s_axil_arready,
    output logic [31:0] s_axil_rdata,
    output logic        s_axil_rvalid,
    input  logic        s_axil_rready,

    // The bits that are being written, for one cycle.
    output logic [       3:0] control,
    output logic [CLUSTERS:1] cleared_faults,

    output logic [               63:12] base,
    output logic [    ADDRESS_BITS-6:0] memory_lines,
    output logic [                31:0] writable,
    output logic [                31:5] rings_address,
    output logic [                31:0] watchdog,
    output logic [12*(CLUSTERS+1)-1:0] tails,

    input logic [                2:0] status,
    input logic [         CLUSTERS:1] faults,
    input logic [32*(CLUSTERS+1)-1:0] heads,
    input logic [     4*CLUSTERS-1:0] fault_causes,
    input logic [     4*CLUSTERS-1:0] fault_cores,
    input logic [    32*CLUSTERS-1:0] fault_pcs,
    input logic [    32*CLUSTERS-1:0] fault_values,
    input logic [                4:0] counter_half,
    input logic [               31:0] counter_total
);
  localparam logic [11:0] IDENTITY = 'h00, VERSION = 'h04;
  localparam logic [11:0] CLUSTER_COUNT = 'h08, CORE_COUNT = 'h0c;
  localparam logic [11:0] SRF_BYTES = 'h10, WAY_COUNT = 'h14, LOCAL_BYTES = 'h18, CLOCK = 'h1c;
  localparam logic [11:0] CONTROL = 'h40, STATUS = 'h44, FAULTS = 'h48;
  localparam logic [11:0] BASE_LOW = 'h4c, BASE_HIGH = 'h50, MEMORY_BYTES = 'h54;
  localparam logic [11:0] WRITABLE = 'h58, RINGS = 'h5c, WATCHDOG = 'h60;
  localparam logic [11:0] COUNTERS = 'h100, RING_BLOCKS = 'h400;
  localparam logic [4:0] TAIL = 'h00, HEAD = 'h04;
  localparam logic [4:0] CAUSE = 'h08, CORE = 'h0c, PC = 'h10, VALUE = 'h14;
  localparam logic [1:0] OKAY = 0, SLVERR = 2;
  localparam int RESET = 0;
  localparam int LINE_BITS = ADDRESS_BITS - 6;

  function automatic logic [11:0] ring_register(input int ring, input logic [4:0] offset);
    ring_register = RING_BLOCKS + 12'(32 * ring) + 12'(offset);
  endfunction

  // ---- Writing ----

  logic writes;
  logic [LINE_BITS:0] lines;  // what is written, cut to those that can be addressed

  assign writes = s_axil_awready && s_axil_wstrb == 4'b1111;
  assign lines = s_axil_wdata[31:ADDRESS_BITS] != 0 ? 1 << LINE_BITS :
                                                      s_axil_wdata[ADDRESS_BITS:6];

  always_ff @(posedge clock) begin
    s_axil_awready <= s_axil_awvalid && s_axil_wvalid && !s_axil_awready && !s_axil_bvalid;
    s_axil_bvalid <= s_axil_awready || (s_axil_bvalid && !s_axil_bready);
    if (s_axil_awready) s_axil_bresp <= writes ? OKAY : SLVERR;

    control <= 0;
    cleared_faults <= 0;
    if (writes) begin
      case (s_axil_awaddr)
        CONTROL: control <= s_axil_wdata[3:0];
        FAULTS: cleared_faults <= s_axil_wdata[CLUSTERS:1];
        BASE_LOW: base[31:12] <= s_axil_wdata[31:12];
        BASE_HIGH: base[63:32] <= s_axil_wdata;
        MEMORY_BYTES: memory_lines <= lines;
        WRITABLE: writable <= s_axil_wdata;
        RINGS: rings_address <= s_axil_wdata[31:5];
        WATCHDOG: watchdog <= s_axil_wdata;
        default: ;
      endcase
      for (int r = 0; r <= CLUSTERS; r++)
        if (s_axil_awaddr == ring_register(r, TAIL)) tails[12*r+:12] <= s_axil_wdata[11:0];
    end
    if (control[RESET] || bus_reset) tails <= 0;
    if (bus_reset) {s_axil_awready, s_axil_bvalid, memory_lines} <= 0;
  end

  // ---- Reading ----

  logic reads_counter, reads;

  function automatic logic [31:0] value_at(input logic [11:0] offset);
    case (offset)
      IDENTITY: value_at = 32'h4d525453;
      VERSION: value_at = MACHINE_VERSION;
      CLUSTER_COUNT: value_at = CLUSTERS;
      CORE_COUNT: value_at = CORES;
      SRF_BYTES: value_at = 1024 * SRF_KIB;
      WAY_COUNT: value_at = SRF_WAYS;
      LOCAL_BYTES: value_at = 1024 * LOCAL_KIB;
      CLOCK: value_at = CLOCK_MHZ;
      STATUS: value_at = 32'(status);
      FAULTS: value_at = 32'({faults, 1'b0});
      MEMORY_BYTES: value_at = 32'({memory_lines, 6'b0});
      default: value_at = 0;
    endcase
    for (int r = 0; r <= CLUSTERS; r++)
      value_at |= offset == ring_register(r, HEAD) ? heads[32*r+:32] : '0;
    for (int c = 0; c < CLUSTERS; c++) begin
      value_at |= offset == ring_register(1 + c, CAUSE) ? 32'(fault_causes[4*c+:4]) : '0;
      value_at |= offset == ring_register(1 + c, CORE) ? 32'(fault_cores[4*c+:4]) : '0;
      value_at |= offset == ring_register(1 + c, PC) ? fault_pcs[32*c+:32] : '0;
      value_at |= offset == ring_register(1 + c, VALUE) ? fault_values[32*c+:32] : '0;
    end
  endfunction

  // A counter is read as it comes round.
  assign reads_counter = s_axil_araddr[11:7] == COUNTERS[11:7];
  assign reads = s_axil_arvalid && !s_axil_arready && !s_axil_rvalid &&
                 (!reads_counter || s_axil_araddr[6:2] == counter_half);

  always_ff @(posedge clock) begin
    if (reads) s_axil_rdata <= value_at(s_axil_araddr) | (reads_counter ? counter_total : '0);
    s_axil_arready <= reads;
    s_axil_rvalid  <= s_axil_arready || (s_axil_rvalid && !s_axil_rready);
    if (bus_reset) {s_axil_arready, s_axil_rvalid} <= 0;
  end
endmodule
