"""NVIDIA's codes, for NVML and nvidia-smi alike. The one-shot hook imports this, so it imports nothing."""

GENERATION_GTS = {1: 2.5, 2: 5, 3: 8, 4: 16, 5: 32, 6: 64, 7: 128}
CLOCK_REASON_BITS = {"gpu.hw_slowdown": 0x8, "gpu.sw_thermal": 0x20, "gpu.hw_thermal": 0x40, "gpu.power_brake": 0x80}
