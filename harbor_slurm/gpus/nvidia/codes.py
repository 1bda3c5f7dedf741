"""NVIDIA's codes, for NVML and nvidia-smi alike. The one-shot hook imports this, so it imports nothing."""

SOURCE = "nvml"
XID_EVENT, XID_HISTORY = "kernel.xid", "history.xid"
LOST_ERRORS = (15, 999)  # "GPU is lost" and "unknown error", when NVML is asked for a handle
GENERATION_GTS = {1: 2.5, 2: 5, 3: 8, 4: 16, 5: 32, 6: 64, 7: 128}
CLOCK_REASON_BITS = {"gpu.hw_slowdown": 0x8, "gpu.sw_thermal": 0x20, "gpu.hw_thermal": 0x40, "gpu.power_brake": 0x80}
# By reading, the driver's recovery actions that raise it. xid_catalogue.RECOVERY says what each number is.
RECOVERY_FLAGS = {"gpu.reset_required": (1, 2, 6, 7), "gpu.drain_required": (4,), "gpu.recovery_advised": (3, 5)}
# Why NVML refuses a GPU's handle, where that is a fault of the GPU other than its loss.
REFUSALS = {8: "gpu.unpowered", 11: "gpu.no_interrupts", 16: "gpu.reset_required"}
