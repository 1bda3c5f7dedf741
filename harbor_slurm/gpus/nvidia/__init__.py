"""NVIDIA's GPUs: NVML, Xids, and the output of nvidia-smi and DCGM."""
