# The error that ended a program, as the general stage finds it in any language.

- defaults: {on: rank}

- id: exception
  title: An exception in the program
  when: {event: job.exception}
  role: fault
  says: "{device} raised {type}"
  fix: Correct the program or its input at the quoted line; the traceback beside it tells where.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [An exception that a fault of the machine brought about and nothing recorded.]
  tests:
    - {events: [{event: job.exception}], expect: fires}
    - {events: [{event: job.runtime_error}], expect: silent}
    - {expect: unknown}

- id: program-error
  title: An error that the program reported
  when: {event: job.own_error}
  tag: exception
  role: fault
  says: the program stopped over its input, settings or resources
  fix: Correct what the quoted line names, and submit the job again.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A file that is missing because its file system is not mounted on one node.]
  tests:
    - {events: [{event: job.own_error}], expect: fires}
    - {events: [{event: job.error}], expect: silent}
    - {expect: unknown}

- id: script-error
  title: An error in the job's script
  when: {event: job.script_error}
  role: fault
  says: the job's script or launcher could not start its program
  fix: Correct the path, module, library, argument or task count that the quoted line names.
  check: Run the job on other nodes. If it fails there too, the cause is its own.
  false_positives: [A program on a file system that is not mounted on one node.]
  tests:
    - {events: [{event: job.script_error}], expect: fires}
    - {events: [{event: job.teardown}], expect: silent}
    - {expect: unknown}

- id: unexplained-error
  title: An error that names no cause
  when: {event: job.error, besides: {reason: [gpu, storage]}}
  role: suspect
  kills: {unspecific: true}
  causes: [workload-failed]
  says: the program stopped with an error that does not say whose fault it is
  fix: Make the check, then run the job again.
  check: Look the quoted error up in the program's manual, and run the job on other nodes. If it fails there too, the cause is its own.
  shortlist:
    - layer: host
      owner: provider
      says: a fault of {node} brought the error about
      check: &kernel_log Pass the kernel log of {node} from that time to `harbor explain`, or run `harbor check` there.
  false_positives: ["An error that the program handled, in output that was cut off after it."]
  tests:
    - {events: [{event: job.error, reason: unstated}], expect: fires}
    - {events: [{event: job.error, reason: gpu}], expect: silent}
    - {expect: unknown}

- id: error-about-a-gpu
  title: An error about a GPU or its driver
  when: {event: job.error, where: {reason: [gpu]}}
  tag: unexplained-error
  role: suspect
  kills: {unspecific: true}
  causes: [workload-failed]
  layer: framework
  says: the program stopped with an error about a GPU; its libraries or settings may not fit the node
  fix: Make the check, then run the job again.
  check: Run the job on other nodes. If it fails there too, compare its libraries and its request for GPUs with the node's.
  shortlist:
    - {layer: driver, owner: provider, says: "the GPU driver of {node} is not working", check: Run `harbor check` on that node.}
    - {layer: gpu, owner: provider, says: "a GPU of {node} failed", check: *kernel_log}
  false_positives: [A program that blames the GPU for a mistake of its own.]
  tests:
    - {events: [{event: job.error, reason: gpu}], expect: fires}
    - {events: [{event: job.error, reason: unstated}], expect: silent}
    - {expect: unknown}

- id: error-about-storage
  title: An error about a drive or file system
  when: {event: job.error, where: {reason: [storage]}}
  tag: unexplained-error
  role: suspect
  kills: {unspecific: true}
  causes: [workload-failed]
  says: the program could not read or write; its file may be damaged, or its quota full
  fix: Make the check, then run the job again.
  check: Read the file that the quoted line names from another node, and check the quota.
  shortlist:
    - {layer: storage, owner: provider, says: a drive or file server failed, check: *kernel_log}
  false_positives: [A program that calls any trouble with a file an I/O error.]
  tests:
    - {events: [{event: job.error, reason: storage}], expect: fires}
    - {events: [{event: job.error, reason: unstated}], expect: silent}
    - {expect: unknown}
