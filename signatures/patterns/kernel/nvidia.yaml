# NVIDIA's GPU driver and its GSP firmware. What an Xid means is in harbor_slurm/gpus/nvidia/xid_catalogue.py.
# A tenant chooses the process name in an Xid, so nothing is read from within its 15 characters.
- id: nvidia-loading
  source: &nv NVIDIA/open-gpu-kernel-modules kernel-open/nvidia/nv.c, 595.45.04
  program: nvidia-kernel
  text: ['NVRM: loading ']
  event: kernel.booting
  heals: kernel.driver_took_no_gpu
  role: context
  match: ['NVRM: loading NVIDIA']
  matches: ['[   11.204113] NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.82.07  Release Build']
  ignores: ['[   11.104113] nvidia: loading out-of-tree module taints kernel.']

- id: nvidia-xid
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/src/kernel/gpu/rc/kernel_rc.c, 595.45.04; leptonai/gpud xid/kmsg.go for the oldest form
  program: nvidia-kernel
  text: ['NVRM: Xid (']
  event: kernel.xid
  part: pci/{pci}
  numbers: [code]
  match: ['NVRM: Xid \((?:PCI:)?%pci(?:\.[0-7])?(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): (?P<code>\d{1,5})(?:\D|$)']
  matches:
    - '[ 9120.551002] NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.'
    - '[ 9120.551002] NVRM: Xid (PCI:0000:3b:00 GPU-I:05 GPU-CI:00): 43, pid=4410, name=python3, Ch 00000008'
    - '[ 9120.551002] NVRM: Xid (0000:3b:00): 14, Channel 00000001'
  ignores: ['[ 9120.550001] NVRM: GPU at PCI:0000:3b:00: GPU-0a1b2c3d-0000-4000-8000-00000000003b']

- id: nvidia-xid-clean-up
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/src/kernel/gpu/rc/kernel_rc.c, 595.45.04
  program: nvidia-kernel
  text: ['NVRM: Xid (', ' caused by previous Xid ']
  event: kernel.xid
  priority: 55
  part: pci/{pci}
  numbers: [code, previous]
  match: ['NVRM: Xid \(PCI:%pci(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): (?P<code>45), .{0,120} caused by previous Xid (?P<previous>\d{1,5})']
  matches: ['[ 9120.551002] NVRM: Xid (PCI:0000:3b:00): 45, pid=4410, name=python3, Ch 00000009 caused by previous Xid 145']
  ignores: ['[ 9120.551002] NVRM: Xid (PCI:0000:3b:00): 45, pid=4410, name=python3, Ch 00000009']

- id: nvidia-xid-recovery-action
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/src/kernel/gpu/gpu.c, 595.45.04
  program: nvidia-kernel
  text: ['NVRM: Xid (', 'GPU recovery action changed from 0x']
  event: kernel.xid
  priority: 55
  part: pci/{pci}
  numbers: [code, recovery]
  match:
    - 'NVRM: Xid \(PCI:%pci(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): (?P<code>154), .{0,60}GPU recovery action changed from 0x\w+ \([^)]*\) to 0x(?P<recovery>\d{1,4})\b'
  matches:
    - '[ 9121.001002] NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)'
    - "[ 9121.001002] NVRM: Xid (PCI:0000:3b:00): 154, pid='<unknown>', name=<unknown>, GPU recovery action changed from 0x4 (Drain and Reset) to 0x1 (GPU Reset Required)"
  ignores: ['[ 9120.551002] NVRM: Xid (PCI:0000:3b:00): 15, Channel 00000001']

- id: nvidia-xid-nvlink-fatal
  source: >-
    NVIDIA/NVSentinel docs/designs/022-workflow-nvlink-err.md; NVIDIA/open-gpu-kernel-modules
    src/nvidia/src/kernel/gpu/nvlink, 595.45.04
  event: kernel.xid
  priority: 56
  part: pci/{pci}
  fields: {code: 74, severity: Fatal}
  match:
    - 'NVRM: Xid \((?:PCI:)?%pci(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): 74, .{0,60}NVLink: fatal error(?:[^(]{0,40}\((?P<registers>0x[0-9a-fA-F]+(?:, 0x[0-9a-fA-F]+)+)\))?'
    - 'NVRM: Xid \((?:PCI:)?%pci(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): 74, .{0,60}NVLink: [Ff]ailed to train'
  matches:
    - '[ 9120.551002] NVRM: Xid (PCI:0000:3b:00): 74, NVLink: fatal error detected on link 7(0x100, 0x0, 0x0, 0x0, 0x0, 0x0, 0x0)'
    - '[ 9120.551002] NVRM: Xid (PCI:0000:3b:00): 74, pid=811, name=nv-fabricmanage, NVLink: Failed to train link 2 to remote PCI:0000:4a:00'
  ignores: ['[ 9120.551002] NVRM: Xid (PCI:0000:3b:00): 13, pid=4410, name=NVLink: fatal e, Graphics Exception']

- id: nvidia-xid-nvlink-5
  source: leptonai/gpud components/accelerator/nvidia/xid/kmsg.go and its captures, August 2026. The GSP firmware words it.
  event: kernel.xid
  priority: 55
  part: pci/{pci}
  numbers: [code]
  match:
    - 'NVRM: Xid \((?:PCI:)?%pci(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): (?P<code>14[4-9]|150),(?: pid=[^,]*,)?(?: name=.{0,15},)? (?P<unit>[\w/]+) +(?P<severity>Fatal|Nonfatal) [^(]{0,40}\((?P<info>0x[0-9a-fA-F]+) (?P<status>0x[0-9a-fA-F]+)'
  matches:
    - '[ 9120.551002] NVRM: Xid (PCI:0008:01:00): 145, RLW_SRC_TRACK Nonfatal XC1 i0 Link 05 (0x000000e2 0x00000004 0x00000000 0x00000000)'
    - '[ 9120.551002] NVRM: Xid (PCI:0008:01:00 GPU-I:01): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 02 (0x002001c6 0x00000000 0x00000000)'
  ignores: ['[ 9120.551002] NVRM: Xid (PCI:0008:01:00): 14, Channel 00000001']

- id: nvidia-xid-nvlink-5-cut-short
  source: leptonai/gpud components/accelerator/nvidia/xid/kmsg.go and its captures, August 2026
  event: kernel.xid
  priority: 54
  part: pci/{pci}
  numbers: [code]
  match:
    - 'NVRM: Xid \((?:PCI:)?%pci(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): (?P<code>14[4-9]|150),(?: pid=[^,]*,)?(?: name=.{0,15},)? \w[\w/]*(?: [A-Z]\w*)? +(?P<severity>Fatal|Nonfatal)\b'
  matches: ['[ 9120.551002] NVRM: Xid (PCI:0008:01:00): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link -1']
  ignores: ['[ 9120.551002] NVRM: Xid (PCI:0008:01:00): 14, Channel 00000001']

- id: nvidia-off-the-bus
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/arch/nvalloc/unix/src/osinit.c, 595.45.04; public logs for `GPU at`
  program: nvidia-kernel
  text: ['GPU has fallen off the bus']
  event: kernel.gpu_off_bus
  part: pci/{pci}
  match: ['NVRM: GPU (?:at )?%pci\.[0-7](?:: GPU)? has fallen off the bus']
  matches:
    - '[ 9120.551009] NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.'
    - '[ 9120.551009] NVRM: GPU at 0000:3b:00.0 has fallen off the bus.'
  ignores: ['[ 9120.551010] NVRM: GPU 0000:3b:00.0: GPU serial number is 1650000000001.']

# What the driver repeats long after the line that named the GPU has left the kernel's ring.
- id: nvidia-call-to-a-lost-gpu
  source: the status text in Debian's nvidia-open-kernel-dkms; the line is from a public capture
  program: nvidia-kernel
  text: ['GPU lost from the bus']
  event: kernel.some_gpu_lost
  standing: true
  saved_log_only: true
  match: ['NVRM: .*GPU lost from the bus \[NV_ERR_GPU_IS_LOST\]']
  matches: ['[ 9121.551009] NVRM: nvAssertOkFailedNoLog: Assertion failed: GPU lost from the bus [NV_ERR_GPU_IS_LOST] (0x0000000F) returned from status @ intr.c:12']
  ignores: ['[ 9120.551010] NVRM: GPU 0000:3b:00.0: GPU serial number is 1650000000001.']

- id: nvidia-off-the-bus-at-load
  source: &osapi NVIDIA/open-gpu-kernel-modules src/nvidia/arch/nvalloc/unix/src/osapi.c, 515.43.04 to 595.45.04
  program: nvidia-kernel
  event: kernel.gpu_off_bus
  part: pci/{pci}
  match: ['NVRM: The NVIDIA GPU %pci\.[0-7]']
  then: fallen off the bus
  matches:
    - |-
      [   12.100001] NVRM: The NVIDIA GPU 0000:3b:00.0
                     NVRM: (PCI ID: 10de:2330) installed in this system has
                     NVRM: fallen off the bus and is not responding to commands.
  ignores:
    - |-
      [   12.100001] NVRM: The NVIDIA GPU 0000:3b:00.0 (PCI ID: 10de:1db4)
                     NVRM: installed in this system is not supported by open

- id: nvidia-init-failed
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/arch/nvalloc/unix/src/osinit.c and kernel-open/nvidia/nv.c, 595.45.04
  program: nvidia-kernel
  text: ['RmInitAdapter failed!', 'rm_init_adapter failed']
  event: kernel.gpu_init_failed
  part: pci/{pci}
  standing: true
  match:
    - 'NVRM: GPU %pci\.[0-7]: RmInitAdapter failed'
    - 'NVRM: GPU %pci\.[0-7]: rm_init_adapter failed'
  matches:
    - '[   40.300001] NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x65:1860)'
    - '[   40.300002] NVRM: GPU 0000:3b:00.0: rm_init_adapter failed, device minor number 1'
  ignores: ['[   40.300000] NVRM: GPU1 RmInitAdapter: Cannot initialize GSP firmware RM']

- id: nvidia-no-interrupts
  source: *nv
  program: nvidia-kernel
  text: ['No interrupts of any type are available', 'request_irq() failed']
  event: kernel.gpu_init_failed
  part: pci/{pci}
  standing: true
  match:
    - 'NVRM: GPU %pci\.[0-7]: No interrupts of any type are available'
    - 'NVRM: GPU %pci\.[0-7]: request_irq\(\) failed'
  matches:
    - '[   40.300001] NVRM: GPU 0000:3b:00.0: No interrupts of any type are available. Cannot use this GPU.'
    - '[   40.300001] NVRM: GPU 0000:3b:00.0: request_irq() failed (-28)'
  ignores: ['[   40.300001] NVRM: Going over RM unhandled interrupt threshold for irq 211']

- id: nvidia-power-cables
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/arch/nvalloc/unix/src/osinit.c, 595.45.04
  program: nvidia-kernel
  text: ['GPU does not have the necessary power cables connected']
  event: kernel.gpu_unpowered
  part: pci/{pci}
  standing: true
  match: ['NVRM: GPU %pci\.[0-7]: GPU does not have the necessary power cables connected']
  matches: ['[   40.300001] NVRM: GPU 0000:3b:00.0: GPU does not have the necessary power cables connected.']
  ignores: ['[   40.300001] NVRM: GPU 0000:3b:00.0: GPU serial number is 1650000000001.']

- id: nvidia-gsp-did-not-boot
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/src/kernel/gpu/gsp/kernel_gsp.c and osinit.c, 595.45.04
  program: nvidia-kernel
  text: ['unexpected WPR2 already up', 'Cannot initialize GSP firmware RM']
  event: kernel.gsp_failed                # it names no address; the line that does follows
  match:
    - 'NVRM:? (?:GPU\d+ )?\w+: unexpected WPR2 already up'
    - 'NVRM:? (?:GPU\d+ )?\w+: Cannot initialize GSP firmware RM'
  matches:
    - '[   40.290000] NVRM: GPU1 _kgspBootGspRm: unexpected WPR2 already up, cannot proceed with booting GSP'
    - '[   40.300000] NVRM: RmInitAdapter: Cannot initialize GSP firmware RM'
  ignores: ['[   40.300001] NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x65:1860)']

- id: nvidia-api-mismatch
  source: *osapi
  program: nvidia-kernel
  event: kernel.driver_mismatch
  part: library
  basis: job
  standing: true
  match: ['NVRM: API mismatch: the client ']
  matches:
    - '[ 8001.100001] NVRM: API mismatch: the client has the version 550.90.07, but'
    - "[ 8001.100001] NVRM: API mismatch: the client 'python3' (pid 4410)"
  ignores: ['[ 8001.100002] NVRM: this kernel module has the version 550.54.15.  Please']

- id: nvidia-nvlink-not-detected
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/src/kernel/gpu/nvlink/kernel_nvlink.c and kernel_nvlink_gh100.c, 595.45.04
  program: nvidia-kernel
  text: ['Failed to update Rx Detect Link mask!', 'postRxDetLinkMask failed!']
  event: kernel.nvlink_not_detected
  match:
    - 'NVRM:? (?:GPU\d+ )?\w+: Failed to update Rx Detect Link mask!'
    - 'NVRM:? (?:GPU\d+ )?\w+: Getting peer\d+(?:''s)? postRxDetLinkMask failed!'
  matches:
    - '[ 8001.100001] NVRM: knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect Link mask!'
    - "[ 8001.100002] NVRM: GPU3 knvlinkDiscoverPostRxDetLinks_GH100: Getting peer1's postRxDetLinkMask failed!"
  ignores: ['[   11.000001] nvidia-nvlink: Nvlink Core is being initialized, major device number 509']

- id: nvidia-no-fabric-address
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/src/kernel/gpu/nvlink/kernel_nvlink.c, 595.45.04
  program: nvidia-kernel
  text: ["doesn't have a fabric address"]
  event: kernel.no_fabric_address
  not_at_boot: true                       # until Fabric Manager has started
  match: ['NVRM:? (?:GPU\d+ )?\w+: GPU \d+ doesn''t have a fabric address']
  matches: ["[ 8001.100001] NVRM: knvlinkCheckNvswitchP2pConfig_IMPL: GPU 2 doesn't have a fabric address"]
  ignores: ["[   31.100001] NVRM: knvlinkCheckNvswitchP2pConfig_IMPL: GPU 2 doesn't have a fabric address"]

- id: nvidia-gpu-not-supported
  source: NVIDIA/open-gpu-kernel-modules src/nvidia/arch/nvalloc/unix/src/osapi.c
  program: nvidia-kernel
  text: ['installed in this system is not supported by']
  event: kernel.gpu_unsupported
  part: pci/{pci}
  standing: true
  saved_log_only: true # a live node knows which GPUs it should have
  priority: 45
  match: ['NVRM: The NVIDIA GPU %pci\.[0-7]']
  then: 'installed in this system is not supported by'
  matches:
    - |-
      [   38.136321] NVRM: The NVIDIA GPU 0000:3b:00.0 (PCI ID: 10de:2330)
                     NVRM: installed in this system is not supported by the
  ignores: ['[   38.136321] NVRM: The NVIDIA GPU 0000:3b:00.0 (PCI ID: 10de:2330)']
- id: nvidia-no-gpu-probed
  source: NVIDIA/open-gpu-kernel-modules kernel-open/nvidia/nv.c; "graphics adapter" is from a capture of an older driver
  program: nvidia-kernel
  text: ['No NVIDIA devices probed', 'None of the NVIDIA devices were initialized']
  event: kernel.driver_took_no_gpu
  standing: true
  saved_log_only: true
  match: ['NVRM: (?:No NVIDIA (?:devices|graphics adapter) probed|None of the NVIDIA devices were initialized)']
  matches: ['[   38.136321] NVRM: No NVIDIA devices probed.']
  ignores: ['[   38.136321] NVRM: No NVIDIA GPU found.'] # an image that every node shares, on one without a GPU
