# Messages of system services and tools, found anywhere in a line. They are read only from files that a person
# hands to `harbor explain`.

- event: service.fabric_manager_failed
  standing: true
  match:
    - 'driver interface version \S+ do(?:es)?n.t match with driver version'
    - 'Failed to start (?:nvidia-fabricmanager\S* - )?NVIDIA fabric manager'
    - 'request to query NVSwitch device information from NVSwitch driver failed with error:[^W]'
    - 'Fabric Manager (?:encountered|detected).{0,80}(?:fatal|abort)'
    - 'NVLink initialization failed for '
- event: service.fabric_manager_started
  role: context
  heals: service.fabric_manager_failed
  match: ['Successfully configured all the available (?:GPUs and )?NVSwitches', 'Started (?:\S+ - )?NVIDIA fabric manager']
- event: kernel.sxid
  part: nvswitch/{pci}
  numbers: [code]
  fields: {severity: Fatal}
  match: ['detected NVSwitch fatal error (?P<code>\d+) .{0,60}pci bus id %pci']
- event: kernel.sxid
  part: nvswitch/{pci}
  numbers: [code]
  fields: {severity: Non-fatal}
  match: ['detected NVSwitch non-fatal error (?P<code>\d+) .{0,60}pci bus id %pci']

- event: kernel.gpu_off_bus
  part: pci/{pci}
  standing: true
  match: ['Unable to determine the device handle for (?:GPU|gpu) ?(?:\d+: )?%pci\.\d: (?:Unknown Error|GPU is lost)']

- event: kernel.server_lost
  part: mount/{name}
  match: ['File [Ss]ystem (?P<name>\w+) unmounted by the system']
- event: kernel.server_lost
  part: mount/gpfs
  fields: {name: gpfs}
  match:
    - 'Error=MMFS_(?:SYSTEM_UNMOUNT|DISKFAIL|FSSTRUCT|ABNORMAL_SHUTDOWN)'
    - 'Lost membership in cluster '
    - 'This node (?:will be|is being|was) expelled from (?:the )?cluster'
