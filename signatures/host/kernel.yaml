# Troubles of the kernel itself. A report's call trace tells the layer.

- defaults: {on: node}

- id: kernel-oops
  title: A crash inside the kernel
  when:
    any:
      - {event: kernel.oops, where: {layer: [module]}, says: "the kernel of {node} crashed inside the module {inside}"}
      - {event: kernel.oops, besides: {layer: [gpu, module]}}
  tag: oops
  role: fault
  kills: {transient: true, needs_proof: true}
  causes: [crash, killed, collective-timeout, any-node-down, unkillable, {tag: lockup, scope: node, within: 1d}, panic]
  proven_by: [crash, killed, collective-timeout, node-down, panic]
  drain: true
  says: the kernel of {node} crashed in one task (an oops), and cannot be trusted until it is rebooted
  fix: Reboot {node}. Update the kernel or the module that the call trace names; this does not prove bad hardware.
  check: Read the call trace that follows the quoted line, and see whose process it names.
  false_positives: [An oops in a driver that no job needs.]
  tests:
    - {events: [{event: kernel.oops}], expect: fires}
    - {events: [{event: kernel.oops, layer: module, inside: lustre}], expect: fires, says: the kernel of node1 crashed inside the module lustre}
    - {events: [{event: kernel.oops, layer: gpu}], expect: silent}
    - {expect: unknown}

- id: gpu-driver-oops
  title: A crash inside the GPU driver
  when: {event: kernel.oops, where: {layer: [gpu]}}
  tag: driver-fault
  role: fault
  kills: {transient: true, needs_proof: true}
  causes:
    - crash
    - killed
    - {tag: any-cuda-error, within: 1d}
    - collective-timeout
    - any-node-down
    - unkillable
    - {tag: lockup, scope: node, within: 1d}
    - {tag: oops, within: 1d, lead: 1m}
    - panic
  proven_by: [crash, killed, gpu-symptom, cuda-unknown, collective-timeout, node-down, panic]
  drain: true
  layer: driver
  says: the kernel of {node} crashed inside the GPU driver ({inside})
  fix: Reboot {node}, and update the driver. This does not prove bad hardware.
  check: Read the kernel log of {node} before the quoted line, for an error of a GPU.
  false_positives: ["A GPU that had already failed, and that the driver did not cope with."]
  tests:
    - {events: [{event: kernel.oops, layer: gpu, inside: nvidia}], expect: fires}
    - {events: [{event: kernel.oops}], expect: silent}
    - {expect: unknown}

- id: kernel-stall
  title: A task stuck in the kernel
  when:
    any:
      - {event: kernel.lockup, where: {what: [cpu]}, besides: {layer: [gpu, storage]}, says: "a processor of {node} was stuck in the kernel"}
      - {event: kernel.lockup, besides: {what: [cpu], layer: [gpu, storage]}}
  tag: lockup
  role: suspect
  kills: {within: 45m}
  hardware: false
  says: a task on {node} was stuck in the kernel
  fix: "Read the call trace that follows the message: it names the driver or file system."
  check: Read the call trace that follows the message.
  false_positives: ["Heavy writing to a slow file system, or a virtual machine that was paused."]
  tests:
    - {events: [{event: kernel.lockup}], expect: fires}
    - {events: [{event: kernel.panic}, {event: kernel.lockup, layer: storage}], expect: silent}
    - {expect: unknown}

- id: task-stuck-in-storage
  title: A task stuck waiting for storage
  when: {event: kernel.lockup, where: {layer: [storage]}}
  tag: lockup
  role: suspect
  kills: {within: 45m}
  causes:
    - {tag: io-symptom, lead: 5m}
    - {tag: collective-timeout, lead: 10m} # the kernel tells only after minutes
    - lockup
    - {tag: unkillable, within: 1h}
  hardware: false
  layer: storage
  says: a task on {node} was stuck in the kernel, waiting for {inside}
  fix: Look at the load and the health of that storage, and at the way to it from {node}.
  check: See whether other nodes logged the same at that time. If they did, it is the storage that they share.
  false_positives: [A job that writes more at once than sound storage can take.]
  tests:
    - {events: [{event: kernel.lockup, layer: storage, inside: NFS}], expect: fires}
    - {events: [{event: kernel.lockup}], expect: silent}
    - {expect: unknown}

- id: task-stuck-in-gpu-driver
  title: A task stuck in the GPU driver
  when: {event: kernel.lockup, where: {layer: [gpu]}}
  tag: lockup
  role: suspect
  kills: {within: 45m}
  causes: [{tag: collective-timeout, lead: 10m}, lockup, {tag: unkillable, within: 1h}]
  layer: driver
  says: a task on {node} was stuck inside the GPU driver ({inside})
  fix: Reboot {node} if the task never ends.
  check: See whether the driver's own tool still answers on {node}, and read its kernel log for an error of a GPU.
  false_positives: [A large job whose GPU memory takes minutes to free.]
  tests:
    - {events: [{event: kernel.lockup, layer: gpu, inside: amdgpu}], expect: fires}
    - {events: [{event: kernel.lockup, layer: storage}], expect: silent}
    - {expect: unknown}

# These two are symptoms so that they rank last, and never stand in the way of what a job says of itself.
- id: process-crashed
  title: A program that crashed
  when: {event: kernel.segfault}
  role: symptom
  kills: {within: 10m}
  layer: workload
  says: the program {process} on {node} used an address or an instruction that it may not; that is no fault of the machine
  fix: Debug the program, or the library that the quoted line names.
  check: Run it on another node. If it crashes there too, the program is the cause.
  false_positives: [A process that has nothing to do with the job.]
  tests:
    - {events: [{event: kernel.segfault, process: solver}], expect: fires}
    - {events: [{event: kernel.oops}], expect: silent}
    - {expect: unknown}

- id: kernel-error-unplaced
  title: A kernel error that Harbor does not know
  when:
    any:
      - {event: kernel.unplaced, where: {about: [gpu]}, layer: driver}
      - {event: kernel.unplaced, where: {about: [network]}, layer: network}
      - {event: kernel.unplaced, where: {about: [storage]}, layer: storage}
      - {event: kernel.unplaced}
  tag: unplaced
  role: symptom
  fallback: true # behind even an error of the job that nothing explains
  hardware: false
  says: the kernel of {node} logged an error that Harbor cannot place; it may or may not matter
  fix: Look the quoted line up in the documentation of the driver that printed it.
  check: See whether nodes that work log the same line.
  false_positives: [A complaint that the driver makes on sound machines too.]
  tests:
    - {events: [{event: kernel.unplaced}], expect: fires}
    - {events: [{event: kernel.oops}], expect: silent}
    - {expect: unknown}
