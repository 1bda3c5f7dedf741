<nvidia_smi_log><gpu id="00000000:4A:00.0"><uuid>GPU-a</uuid><temperature><gpu_temp>91 C</gpu_temp></temperature>
<gpu_recovery_action>Reset</gpu_recovery_action></gpu></nvidia_smi_log>
