# Kernel messages that become events. RE2 syntax, matched from the start of a record: tenants choose
# their processes' names, so text further on proves nothing. The first match wins.
# The group `pci` names the part. Other groups become fields; `numbers` lists those that are integers.

- event: kernel.xid
  pattern: >-
    NVRM: Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})(?:\.[0-7])?(?: GPU-I:\d+)?(?: GPU-CI:\d+)?\):
    (?P<code>\d{1,5})\b(?:,(?: pid=[^,]*,)?(?: name=.{0,15},)? \w+ +(?P<severity>Fatal|Nonfatal) )?
  numbers: [code]

- event: kernel.gpu_off_bus
  pattern: >-
    NVRM: GPU (?:at )?(?P<pci>[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})\.[0-7](?:: GPU)? has fallen off the bus

- event: kernel.gpu_off_bus
  pattern: >-
    NVRM: The NVIDIA GPU (?P<pci>[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2})\.[0-7]\s+(?:NVRM: )?\(PCI ID: [0-9a-f:]+\)
    installed in this system has\s+(?:NVRM: )?fallen off the bus
