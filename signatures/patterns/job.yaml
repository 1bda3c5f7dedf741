# Lines of a job's output that become events. RE2 syntax, found anywhere in a line once its prefixes are off.
# The first pattern that applies wins, so the particular come before the general.
# An echo that can flood a log starts with plain words, by which it is then counted in bulk.

# Slurm's own words. The host in "ON host CANCELLED" is only the step's first node.
- {event: slurm.ended, part: job, fields: {state: TIMEOUT}, match: ['\*\*\* (?:JOB|STEP) (?P<id>\d+)\S* ON \S+ CANCELLED AT \S+ DUE TO TIME LIMIT', 'this job is timed.out', 'job \d+ has exceeded its time limit']}
- {event: slurm.ended, part: job, fields: {state: PREEMPTED}, match: ['\*\*\* (?:JOB|STEP) (?P<id>\d+)\S* ON \S+ CANCELLED AT \S+ DUE TO PREEMPTION', 'Caught signal \w+ on \S+: this job is preempted']}
- {event: slurm.ended, part: job, fields: {state: NODE_FAIL}, match: ['\*\*\* (?:JOB|STEP) (?P<id>\d+)\S* ON \S+ CANCELLED AT \S+ DUE TO NODE FAILURE']}
- {event: slurm.ended, part: job, fields: {state: REQUEUED}, match: ['\*\*\* (?:JOB|STEP) (?P<id>\d+)\S* ON \S+ CANCELLED AT \S+ DUE TO JOB REQUEUE']}
- {event: slurm.ended, part: job, fields: {state: CANCELLED}, match: ['\*\*\* JOB (?P<id>\d+) ON \S+ CANCELLED AT \S+ (?:\*\*\*|DUE (?:to|TO) SIGNAL)', 'srun: sending Ctrl-C to ']}
- event: slurm.ended
  part: job
  fields: {state: OUT_OF_MEMORY}
  match:
    - 'Detected \d+ oom[_-]kill event'
    - 'srun: error: (?P<host>[\w.-]+): tasks? [\d,-]+: Out Of Memory'
    - 'error: (?:Job|Step|StepId=) ?[\d.]+ exceeded (?:virtual )?memory limit'
    - 'error: Exceeded (?:job|step) memory limit$'
- {event: slurm.node_down, part: node, fields: {how: silent, reason: ""}, match: ['error: Node failure on (?P<host>[\w.-]+)', 'Killing (?:job_id |JobId=)\d+ on failed node (?P<host>[\w.-]+)']}

# What the GPU and its driver told the program.
- event: job.ecc
  match: ['uncorrectable ECC error encountered', 'CUDA_ERROR_ECC_UNCORRECTABLE', 'cudaErrorECCUncorrectable']
- event: job.nvlink
  match:
    - 'uncorrectable NVLink error detected'
    - 'CUDA_ERROR_NVLINK_UNCORRECTABLE'
    - 'Invalid access of peer GPU memory over nvlink or a hardware error'
- event: job.gpu_lost
  besides: '[>\[]GPU is lost|  : GPU is lost' # a value in nvidia-smi's output, which has a reader of its own
  match: ['GPU is lost', 'NVMLError_GpuIsLost', 'nvmlDeviceGetHandleBy\w+\([^)]*\) failed: Unknown Error']
- event: job.driver_mismatch
  match:
    - 'Driver/library version mismatch'
    - 'system has unsupported display driver / cuda driver combination'
    - 'CUDA_ERROR_SYSTEM_DRIVER_MISMATCH'
    - 'kernel version [\d.]+ does not match DSO version'
- event: job.cuda_not_ready
  match: ['system not yet initialized', 'CUDA_ERROR_SYSTEM_NOT_READY']
- event: job.wrong_build
  match:
    - 'CUDA driver version is insufficient for CUDA runtime'
    - 'The NVIDIA driver on your system is too old'
    - 'no kernel image is available for execution'
    - 'the provided PTX was compiled with an unsupported toolchain'
    - 'Torch not compiled with CUDA enabled'
- event: job.wrong_devices
  match: ['invalid device ordinal', 'Duplicate GPU detected', 'CUDA_ERROR_INVALID_DEVICE\b']
- event: job.no_gpu
  besides: 'tensorflow|stream_executor|UserWarning|WARNING'
  match:
    - 'No CUDA GPUs are available'
    - 'no CUDA-capable device is detected'
    - 'only supported with GPUs, no GPUs found'
    - 'CUDA-capable device.{0,8} busy or unavailable'
    - 'CUDA_ERROR_NO_DEVICE'
    - 'CUDA driver initialization failed'
    - 'Found no NVIDIA driver on your system'
    - 'Unable to initialize backend .cuda.'
- event: job.gpu_oom
  besides: 'OOM.{0,30}(?:skip|retry|recover)|(?:[Ss]kipping|[Rr]etrying|recover)'
  match:
    - 'CUDA out of memory'
    - 'CUDA (?:error|failure|Error):? (?:\d+ )?.?out of memory'
    - 'Cuda failure (?:\d+ )?.out of memory'
    - 'CUDA_ERROR_OUT_OF_MEMORY'
    - 'RESOURCE_EXHAUSTED: .{0,80}(?:[Oo]ut of memory|OOM|Failed to allocate)'
    - 'OOM when allocating tensor'
    - 'CU(?:BLAS|DNN|SOLVER|SPARSE)_STATUS_ALLOC_FAILED'
    - 'Free memory on device .{0,80}is less than desired'
    - 'Failed to CUDA (?:calloc|malloc)'
    - 'No available memory for the cache blocks'
    - 'max seq len .{0,40}larger than the .{0,60}KV cache'
    - 'KV cache is needed, which is larger than the available'
- event: job.device_assert
  besides: 'Compile with|TORCH_USE_CUDA_DSA'
  match: ['device-side assert triggered', 'thread: \[\d+,\d+,\d+\] Assertion ', 'CUDA_ERROR_ASSERT']
- event: job.illegal_access
  match:
    - 'an illegal (?:memory access|instruction) was encountered'
    - 'CUDA_ERROR_(?:ILLEGAL_ADDRESS|ILLEGAL_INSTRUCTION|MISALIGNED_ADDRESS)'
    - 'CUDA error: misaligned address'
- event: job.cuda_unknown
  match:
    - '(?:CUDA|Cuda) (?:error|failure):? (?:\d+ )?.?(?:unknown error|unspecified launch failure|the launch timed out)'
    - 'CUDA unknown error'
    - 'CUDA_ERROR_(?:UNKNOWN|LAUNCH_FAILED|LAUNCH_TIMEOUT)'
    - 'CU(?:BLAS|DNN)_STATUS_(?:EXECUTION_FAILED|INTERNAL_ERROR|NOT_INITIALIZED|MAPPING_ERROR)'

# Memory, files and limits.
- event: job.shared_memory
  match:
    - '(?:failed to extend|[Ee]rror while (?:creating|attaching to) shared memory segment) /dev/shm.{0,120}(?:No space left|size)'
    - 'unable to (?:write to file|mmap \d+ bytes from file|allocate shared memory\(shm\) for file) </torch_'
    - 'No space left on device.{0,20}/dev/shm'
    - 'Call to posix_fallocate failed ?: No space left'
- event: job.loader_bus_error
  match: ['insufficient shared memory \(shm\)', 'workers are out of shared memory']
- event: job.quota
  match: ['Disk quota exceeded']
- event: job.disk_full
  match: ['No space left on device']
- event: job.host_oom
  match:
    - 'DefaultCPUAllocator: (?:can.t allocate memory|not enough memory)'
    - '\bMemoryError(?:: |$)'
    - '_ArrayMemoryError'
    - 'std::bad_alloc'
    - '\[Errno 12\] Cannot allocate memory'
    - 'killed due to the node running low on memory'
- event: job.open_files
  match: ['Too many open files', 'received 0 items of ancdata']
- event: job.locked_memory
  match:
    - 'Call to ibv_(?:reg_mr\w*|create_(?:qp|cq)) failed.{0,30}Cannot allocate memory'
    - 'RLIMIT_MEMLOCK is \d+ bytes'
    - 'Please set max locked memory \(ulimit -l\)'
- event: job.io_error
  match:
    - 'Input/output error'
    - 'Stale (?:NFS )?file handle'
    - 'Cannot send after transport endpoint shutdown'
    - '\[Errno 107\] Transport endpoint is not connected: .'
    - 'Remote I/O error'
    - 'PytorchStreamWriter failed writing file'
    - 'unexpected pos \d+ vs \d+'
    - '\[Errno 30\] Read-only file system'

# Collectives and their settings.
- event: job.collective_mismatch
  match:
    - 'Detected mismatch between collectives'
    - 'Message truncated ?: received? \d+ bytes instead of'
    - 'op\.preamble\.length <= op\.nbytes'
    - 'DDP expects same model across all ranks'
    - 'appears not to match (?:sizes|strides) of the same param'
    - 'collective mismatch detected'
    - 'MPI_ERR_TRUNCATE'
    - 'Cannot apply desired operation due to shape mismatches'
    - 'Mismatched \w+ tensor shapes'
- event: job.rank_absent
  match:
    - '\[(?P<rank>\d+)[\d, ]*\] (?:finished collective #\d+, but )?didn.t join collective'
    - 'Ranks? (?P<rank>\d+)[\d, ]* failed to pass monitoredBarrier'
- event: job.bad_interface
  match:
    - 'Bootstrap ?: no socket interface found'
    - 'NET/Socket ?: no interface found'
    - 'Unable to find address for: '
    - 'NCCL WARN Error: network \w+ not found'
    - 'Failed to initialize any NET plugin'
    - 'UCX +ERROR +no (?:usable transports|active messages transport)'
- event: job.bad_rendezvous
  besides: '\[W|WARNING|Warning'
  match:
    - 'Address already in use'
    - 'address already in use'
    - 'EADDRINUSE'
    - 'environment variable \w+ expected, but not set'
    - 'Default process group has not been initialized'
    - 'gaierror: \[Errno -\d\]'
- event: job.rendezvous_timeout
  match:
    - 'Rendezvous(?:Timeout|Connection)Error(?:: |$)'
    - 'client socket has (?:timed out after|failed to connect to any)'
    - 'Timed out (?:after \d+ seconds waiting for clients|initializing process group)'
    - 'DEADLINE_EXCEEDED: .{0,60}(?:Barrier timed out|coordinat|RegisterTask|Deadline Exceeded)'
  besides: '\[W\d* |WARNING'
- event: job.nan
  match:
    - 'loss scale already at minimum'
    - 'Minimum loss scale reached'
    - 'found (?:NaN|Inf) in local (?:forward loss|grad norm)'
    - 'Unexpected result (?:nan|inf)'
    - 'returned nan values in its'
    - '(?i:loss (?:is|became|was|went) (?:nan|inf)\b)'
    - '(?i:\bnan (?:loss )?(?:detected|encountered) in (?:loss|grad))'
    - 'total norm of order \S+ for gradients .{0,30}is non-finite'
    - 'probability tensor contains either .inf., .nan.'
    - 'FloatingPointError: '
- event: job.nan_loss
  match: ['[Ll]oss.?[:=] ?.?(?:nan|NaN|NAN)\b']

# The fabric.
- event: job.port_down
  part: nic
  match:
    - 'NET/IB ?: (?P<name>\w+):\d+ Got (?:non-fatal )?async (?:error )?event ?: port error'
    - 'NET/IB ?: (?P<name>\w+):\d+ .{0,30}async .{0,20}event.{0,20}(?:catastrophic|device fatal)'
    - 'IB Async event on (?P<name>\w+): (?:port error|device fatal)'
- event: job.ib_retries
  part: peer
  match:
    - 'Got completion from peer (?P<peer>[\w.:%-]+)<\d+> with (?:error |status=)(?:12\b|IBV_WC_RETRY_EXC_ERR)'
    - 'Got completion with error 12\b'
    - '[Tt]ransport retry count(?:er)? exceeded'
    - 'RETRY EXCEEDED ERROR'
    - 'Unresponsive receiver|Unreachable remote'
- event: job.ib_error
  besides: '(?:error |status=)(?:5\b|IBV_WC_WR_FLUSH_ERR)'
  match:
    - 'NET/IBP? ?: ?Got completion '
    - 'Call to ibv_modify_qp failed'
    - 'NET/OFI .{0,60}completed with error'
- event: job.unreachable
  match: ['NCCL WARN .{0,200}(?:No route to host|Network is unreachable|Connection timed out)']

# Echoes: what a rank says when another has failed.
- event: job.collective_timeout
  role: echo
  numbers: [timeout_ms]
  match:
    - 'Watchdog caught collective operation timeout(?:.{0,200}Timeout\(ms\)=(?P<timeout_ms>\d+))?'
    - 'Timed out waiting (?P<timeout_ms>\d+)ms for (?:recv|send) operation'
    - 'wait timeout after (?P<timeout_ms>\d+)ms'
    - 'Socket Timeout'
    - 'watchdog got stuck for \d+ seconds'
    - 'Heartbeat monitor timed out'
    - 'This thread has been waiting for .{0,200}stuck'
    - 'Termination timeout for .{0,200}exceeded'
    - 'RPC call to \w+ timed out'
    - 'No available shared memory broadcast block found in '
    - 'Engine iteration timed out'
- event: job.peer_gone
  role: echo
  besides: 'NCCL INFO|wandb|urllib3|requests\.'
  match:
    - 'Connection closed by (?:remote )?peer'
    - 'Connection reset by (?:remote )?peer'
    - 'remote process exited or there was a network error'
    - 'ncclRemoteError'
    - 'Failed to recv, got 0 bytes'
    - 'failed to recv, got 0 bytes'
    - 'Broken pipe'
    - 'NCCL communicator was aborted'
    - 'NCCL WARN .{0,120}(?:Connection refused|Software caused connection abort|Socket recv failed|Connection closed)'
    - 'connectFullMesh failed'
    - 'stopped sending heartbeats|heartbeat timeout\. This indicates'
    - 'Endpoint timeout'
    - 'caused by an exception on one of the ranks'
    - '(?:[Aa]nother|[Oo]ther|[Rr]emote|peer) (?:rank|task|worker|process)s? (?:has |have )?(?:died|failed|exited|crashed)'
    - 'another task died|detected fatal errors\. This most likely'
    - '(?:ORTE|PRTE) has lost communication with a remote daemon'
- event: job.nccl_error
  role: echo
  match: ['NCCL [Ee]rror(?: in:| \d+:|:) ', 'nccl(?:System|Internal|UnhandledCuda)Error', 'NCCL operation .{0,200} failed']
- event: job.aftermath
  role: echo
  match:
    - 'Some NCCL operations have failed or timed out'
    - 'Exception \(either an error or timeout\) detected by watchdog'
    - 'To avoid data inconsistency, we are taking the entire process down'

# Deaths without a word.
- event: job.bus_error
  match: ['Bus error', 'SIGBUS', 'exitcode ?: -7\b', 'return code = -7\b']
- event: job.killed
  besides: 'Unable to shutdown|forcefully exiting'
  match:
    - 'killed by signal: Killed'
    - 'Signal 9 \(SIGKILL\)|terminated with signal SIGKILL|died with <Signals\.SIGKILL'
    - 'failed \(exitcode: -9\)|return code = -9\b'
    - 'srun: error: (?P<host>[\w.-]+): tasks? (?P<task>\d+)[\d,-]*: Killed'
    - 'line \d+: +\d+ Killed'
    - 'KILLED BY SIGNAL: 9\b'
    - '^Killed$'
    - 'worker process has died|Worker unexpectedly exits with a connection error'
- event: job.killed
  match: ['process rank (?P<rank>\d+) with PID \d+ on node (?P<host>[\w.-]+) exited']
  then: 'exited\s+on\s+signal\s+9\b'
- event: job.segfault
  match: ['Segmentation fault', 'SIGSEGV', 'failed \(exitcode: -11\)|return code = -11\b']

# Teardown: launchers clearing up. These tell that the job failed and where its ranks ran, never why.
- event: job.teardown
  role: teardown
  match:
    - 'srun: error: (?P<host>[\w.-]+): tasks? (?P<task>\d+)(?:-(?P<last_task>\d+))?[\d,-]*: '
    - 'noticed that process rank (?P<rank>\d+) with PID \d+ on node (?P<host>[\w.-]+)'
    - '\*\*\* (?:JOB|STEP) (?P<id>\d+)\S* ON \S+ CANCELLED'
    - 'closing signal SIG'
    - 'ChildFailedError'
    - 'failed \(exitcode: -?\d+\)'
    - 'Killing subprocess'
    - 'exits with return code = '
    - 'SignalException'
    - 'KeyboardInterrupt'
    - 'CalledProcessError: Command .{0,400}(?:python|torchrun|launch)'
    - 'Process(?:Raised|Exited)Exception'
    - 'Engine(?:Dead|Generate)Error|AsyncEngineDeadError|Engine core initialization failed|WorkerProc initialization failed'
    - 'DataLoader worker \(pid\(s\) [\d, ]+\) exited unexpectedly'
    - 'Submitted job triggered an exception'
    - 'terminate called '
    - 'MPI_ABORT was invoked|Primary job +terminated normally, but|BAD TERMINATION OF ONE OF YOUR'
    - 'Child process with PID \d+ terminated with code'
    - 'Aborted +\(core dumped\)'

- event: job.runtime_error
  role: echo
  after: 'Traceback|File "|terminate called'
  besides: 'Warning|expected|Expected|size|shape|dtype'
  match: ['(?:Error|Exception): .{0,200}(?:CUDA error|NCCL|[Gg]loo|TCPStore|[Tt]imed out|[Tt]imeout|Connection)']
- event: job.runtime_error
  role: echo
  after: 'Traceback|File "'
  match: ['(?:Timeout|Connection\w*|Dist(?:Backend|Network|Store)|ActorDied|RayActor|Empty|EOF)Error(?:: |$)']
- event: job.exception
  after: 'Traceback|File "|terminate called'
  unless_then: 'During handling of the above|Original Traceback'
  besides: 'Warning|ignored in|Caught \w+ in '
  match: ['(?:^|[ :\]])(?P<type>(?:[a-z_][\w.]*\.)?(?:[A-Z]\w*)?(?:Error|Exception))(?:: |$)']
- event: job.script_error
  match:
    - 'slurm_script: line \d+: .{0,200}(?:command not found|No such file or directory|Permission denied|syntax error)'
    - 'error: execve\(\): .{0,200}(?:No such file or directory|Permission denied)'
    - 'can.t open file .{0,300}No such file or directory'
    - 'error while loading shared libraries: '
    - '\.py: error: (?:unrecognized arguments|the following arguments are required|argument )'
    - 'No module named \S+$'
    - 'There are not enough slots available in the system'
    - 'srun: error: Unable to create step for job \d+: (?:More processors|Invalid|Requested node configuration|Memory spec)'
    - 'srun: fatal: '

# Where ranks run, and how the job ended.
- event: job.whereabouts
  role: context
  numbers: [rank, local_rank]
  match: ['^ *host +: (?P<host>[\w.-]+)', ' host +: (?P<host>[\w.-]+)']
  then: 'rank +: (?P<rank>\d+) \(local_rank: (?P<local_rank>\d+)\)'
- event: job.whereabouts
  role: context
  match:
    - 'NCCL INFO (?:cudaDriverVersion|NCCL version)'
    - 'NCCL INFO Bootstrap ?: Using [^: ]+:(?P<address>[\w.:%-]+)<'
    - 'NCCL INFO NET/\w+ ?: Using .{0,400}OOB [^: ]+:(?P<address>[\w.:%-]+)<'
    - 'NCCL INFO ncclCommInitRank(?:Config)? comm \S+ rank (?P<comm_rank>\d+) nranks (?P<size>\d+) cudaDev'
- event: job.finished
  role: context
  match:
    - 'exits successfully'
    - 'train_runtime.: '
    - 'after training is done'
    - '[Tt]raining (?:is |has )?(?:completed?|finished|done)\b'
    - 'Job completed successfully|Exiting after successful completion'
    - 'Trainer\.fit. stopped: '
