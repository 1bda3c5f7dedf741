# Kernel messages that become events. RE2 syntax, matched from the start of a message: tenants choose their
# processes' names, so text further on proves nothing. The first pattern that applies wins.
# %pci stands for a PCI address. docs/signatures.md explains the keys.

- event: kernel.boot
  role: context
  match: ['Linux version \d+\.\d+', '-- (?:Boot [0-9a-f]{32}|Reboot) --']
- event: kernel.booting
  role: context
  match: ['NVRM: loading NVIDIA', 'mlx5_core \S+: firmware version', 'Command line: ']

# Xid 74 with nothing but harmless or follow-on bits (0, 1, 20, 23, 30) in its first register.
- event: kernel.xid
  part: pci/{pci}
  fields: {code: 74, severity: Nonfatal}
  match: ['NVRM: Xid \((?:PCI:)?%pci\): 74, .{0,120}\(0x0*(?:40[0189]0000|[189]0000)?[0-3](?:, 0x0+)+\)']
- event: kernel.xid
  part: pci/{pci}
  fields: {code: 74, severity: Fatal}
  match: ['NVRM: Xid \((?:PCI:)?%pci\): 74, .{0,60}NVLink: (?:fatal error|failed to train)']
- event: kernel.xid
  part: pci/{pci}
  numbers: [code]
  match:
    - 'NVRM: Xid \((?:PCI:)?%pci\): (?P<code>14[4-9]|150),(?: pid=[^,]*,)?(?: name=.{0,15},)? \w+ +(?P<severity>Fatal|Nonfatal) '
    - 'NVRM: Xid \((?:PCI:)?%pci(?:\.[0-7])?(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\): (?P<code>\d{1,5})(?:\D|$)'
- event: kernel.gpu_off_bus
  part: pci/{pci}
  match: ['NVRM: GPU (?:at )?%pci\.[0-7](?:: GPU)? has fallen off the bus']
- event: kernel.gpu_off_bus
  part: pci/{pci}
  match: ['NVRM: The NVIDIA GPU %pci\.[0-7]']
  then: 'fallen off the bus'
- event: kernel.gpu_init_failed
  part: pci/{pci}
  standing: true
  match: ['NVRM: GPU %pci\.[0-7]: (?:RmInitAdapter failed|rm_init_adapter failed)']
- event: kernel.driver_mismatch
  part: library
  basis: job
  standing: true
  match: ['NVRM: API mismatch: the client ']

- event: kernel.sxid
  part: nvswitch/{pci}
  numbers: [code]
  match: ['(?:nvidia-nvswitch\d+: )?SXid \(PCI:%pci\.[0-7]\): (?P<code>\d{4,5}), (?P<severity>Fatal|Non-fatal)']

- event: kernel.aer
  part: pci/{pci}
  fields: {severity: fatal}
  match: ['\S+ %pci\.[0-7]: (?:AER: )?PCIe Bus Error: severity=Uncorrect(?:ed|able) \(Fatal\)']
- event: kernel.aer
  part: pci/{pci}
  fields: {severity: nonfatal}
  match: ['\S+ %pci\.[0-7]: (?:AER: )?PCIe Bus Error: severity=Uncorrect(?:ed|able) \(Non-Fatal\)']
- event: kernel.aer
  part: pci/{pci}
  fields: {severity: corrected}
  match: ['\S+ %pci\.[0-7]: (?:AER: )?PCIe Bus Error: severity=Correct(?:ed|able)']
- event: kernel.aer
  part: pci/{pci}
  fields: {severity: fatal}
  match: ['pcieport %pci\.[0-7]: (?:DPC: containment event|AER: [Dd]evice recovery failed)']

- event: kernel.link_down
  part: nic/{pci}
  not_at_boot: true
  match:
    - '(?:mlx[45]_core|infiniband) %pci\.(?P<function>[0-7]):? (?P<name>[\w.@-]+): (?:Port: \d+ )?Link (?:DOWN|[Dd]own)'
    - 'mlx[45]_core %pci\.(?P<function>[0-7]): (?:\S+ )?Port module event: module \d+, Cable unplugged'
- event: kernel.cable_error
  part: nic/{pci}
  match: ['mlx[45]_core %pci\.(?P<function>[0-7]): (?:\S+ )?Port module event\[error\]: module \d+, (?P<why>[\w ,()/-]+)']
- event: kernel.hca_failed
  part: nic/{pci}
  standing: true
  match:
    - 'mlx[45]_core %pci\.[0-7]: .{0,80}(?:device.s health compromised|[Ff]atal error \d+ detected|PCI slot is unavailable|Health issue observed.{0,60}(?:CRITICAL|ALERT|EMERGENCY)|[Ii]nternal error detected|[Hh]ealth recovery (?:flow aborted|failed))'
- event: kernel.hca_unwell
  part: nic/{pci}
  match:
    - 'mlx[45]_core %pci\.[0-7]: .{0,120}(?:timeout\. Will cause a leak|Health issue observed|High temperature on sensors)'

- event: kernel.nvme_failed
  part: drive/{name}
  standing: true
  match:
    - 'nvme (?P<name>nvme\d+): (?:Removing after probe failure|Disabling device after reset failure|Device not ready; aborting)'
- event: kernel.nvme_reset
  part: drive/{name}
  match: ['nvme (?P<name>nvme\d+): (?:controller is down|I/O (?:tag )?\d+ .{0,60}timeout, (?:reset|disable) controller)']
- event: kernel.disk_error
  part: drive/{name}
  match:
    - '(?:blk_update_request: |print_req_error: )?(?:critical (?:medium|target)|I/O) error, dev (?P<name>nvme\d+|sd[a-z]+)'
    - 'Buffer I/O error on dev(?:ice)? (?P<name>nvme\d+|sd[a-z]+)'
- event: kernel.disk_error
  part: drive/{name}
  match:
    - 'EXT4-fs \((?P<name>nvme\d+|sd[a-z]+|md\d+|dm-\d+)\w*\): Remounting filesystem read-only'
    - 'XFS \((?P<name>nvme\d+|sd[a-z]+|md\d+|dm-\d+)\w*\): .{0,120}Shutting down filesystem'

- event: kernel.server_lost
  part: mount/{name}
  match:
    - 'nfs: server (?P<name>[\w.:-]+) not responding'
    - 'Lustre: [\w-]+: Connection to (?P<name>\w+)-(?:MDT|OST)[0-9a-f]{4} \(at [^)]+\) was lost'
    - 'LustreError: (?:11-0: )?(?P<name>\w+)-(?:MDT|OST)[0-9a-f]{4}-[\w-]+: operation \w+ to node \S+ failed: rc = -(?:107|110|19)\b'
    - 'LustreError: (?:167-0: )?(?P<name>\w+)-(?:MDT|OST)[0-9a-f]{4}-[\w-]+: This client was evicted'
    - 'Lustre: .{0,80}Request sent has (?:timed out|failed).{0,200} o\d+->(?P<name>\w+)-(?:MDT|OST)'

- event: kernel.memory_error
  fields: {severity: uncorrected}
  match:
    - 'EDAC (?:MC\d+|\w+ MC\d+): \d+ UE '
    - 'mce: Uncorrected hardware memory error'
    - '(?:MCE|Memory failure): (?:0x[0-9a-f]+: )?(?:Killing|Sending SIGBUS to) .{1,30} due to hardware memory corruption'
- event: kernel.memory_error
  fields: {severity: corrected}
  match: ['EDAC (?:MC\d+|\w+ MC\d+): \d+ CE ', 'mce: \[Hardware Error\]: Machine check events logged']
- event: kernel.machine_check
  match:
    - 'mce: \[Hardware Error\]: (?:CPU \d+: Machine Check Exception|Machine check: Processor context corrupt)'
    - '\{\d+\}\[Hardware Error\]: event severity: fatal'
    - 'Kernel panic - not syncing: Fatal (?:local )?(?:[Mm]achine check|hardware error)'
- event: kernel.panic
  match: ['Kernel panic - not syncing']
- event: kernel.lockup
  match: ['(?:NMI )?watchdog: (?:BUG: soft lockup|Watchdog detected hard LOCKUP)', 'INFO: task .{1,30} blocked for more than \d+ seconds']

# Slurm's part of the path comes first, so a job's own groups below it cannot name another job.
- event: kernel.job_oom_kill
  fields: {scope: cgroup}
  numbers: [job]
  match: ['oom-kill:constraint=CONSTRAINT_MEMCG,.{0,600}?,task_memcg=/[^,]*?/job_(?P<job>\d{1,10})[/,]']
- event: kernel.job_oom_kill
  fields: {scope: node}
  numbers: [job]
  match: ['oom-kill:constraint=.{0,600}?,task_memcg=/[^,]*?/job_(?P<job>\d{1,10})[/,]']
- event: kernel.oom_kill
  part: memory
  fields: {scope: cgroup}
  match: ['Memory cgroup out of memory: Kill(?:ed)? process ']
- event: kernel.oom_kill
  part: memory
  fields: {scope: node}
  match: ['Out of memory(?: \(oom_kill_allocating_task\))?: Kill(?:ed)? process ']
