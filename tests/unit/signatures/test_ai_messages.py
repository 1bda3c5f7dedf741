"""What CUDA, NCCL, ROCm and the frameworks print, and whom Harbor blames for it."""

import pytest

from tests.support.exam import explained, quotes

WARN = "gpu07:41:90 [2] init.cc:93 NCCL WARN "
INFO = "gpu07:41:90 [2] NCCL INFO "
TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\n    main()\n'
EXIT = "srun: error: gpu07: task 2: Exited with exit code 1"
KEY_ERROR = f"{TRACEBACK}KeyError: 'input_ids'"
CALLOC = f"{WARN}Failed to CUDA calloc 6291456 bytes"
SEGMENT = "shared memory segment /dev/shm/nccl-Ab3xQz (size 9637888)"
RETRIES = (
    "gpu09:41:90 [2] net_ib.cc:93 NCCL WARN NET/IB : Got completion from peer gpu07<40312> with error 12, opcode 2"
)
AGENT = "by GPU node-4 (Agent handle: 0x31c7a20)"
PREFIXES = [
    TRACEBACK + "RuntimeError: CUDA error: {text}",
    TRACEBACK + "torch.AcceleratorError: HIP error: {text}",
    TRACEBACK + "RuntimeError: CUDA driver error: {text}",
    TRACEBACK + "RuntimeError: Triton Error [CUDA]: {text}",
    TRACEBACK + "RuntimeError: Triton Error [HIP]:  Code: {code}, Messsage: {text}",
    TRACEBACK + "RuntimeError: CUDART error: {text}",
    TRACEBACK + "cupy_backends.cuda.api.runtime.CUDARuntimeError: {runtime}: {text}",
    TRACEBACK + "numba.cuda.cudadrv.driver.CudaAPIError: [{code}] Call to cuCtxSynchronize results in {driver}",
    TRACEBACK + "pycuda._driver.LogicError: cuStreamSynchronize failed: {text}",
    TRACEBACK + "openmm.OpenMMException: Error downloading array posq: {driver} ({code})",
    "terminate called after throwing an instance of 'std::runtime_error'\n"
    "  what():  cudaDeviceSynchronize() error( {runtime}): {text} Kokkos_Cuda_Instance.cpp:154",
    "CUDA error (flash_fwd_launch_template.h:188): {text}",
    WARN + "Cuda failure {code} '{text}'",
]
ERRORS = [
    (1, "InvalidValue", "INVALID_VALUE", "invalid argument", "unconfirmed", "gpu-call-failed"),
    (2, "MemoryAllocation", "OUT_OF_MEMORY", "out of memory", "asserted", "gpu-out-of-memory"),
    (3, "InitializationError", "NOT_INITIALIZED", "initialization error", "unconfirmed", "gpu-call-failed"),
    (214, "ECCUncorrectable", "ECC_UNCORRECTABLE", "uncorrectable ECC error encountered", "asserted", "printed-ecc"),
    (
        700,
        "IllegalAddress",
        "ILLEGAL_ADDRESS",
        "an illegal memory access was encountered",
        "asserted",
        "illegal-access",
    ),
    (719, "LaunchFailure", "LAUNCH_FAILED", "unspecified launch failure", "unconfirmed", "cuda-unknown-error"),
    (802, "SystemNotReady", "SYSTEM_NOT_READY", "system not yet initialized", "unconfirmed", "cuda-not-ready"),
    (999, "Unknown", "UNKNOWN", "unknown error", "unconfirmed", "cuda-unknown-error"),
]


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (tmp_path / "slurm-7.out").write_text("\n".join(lines) + "\n")
        return explained(tmp_path / "slurm-7.out")

    return read


def first(diagnosis):
    return diagnosis["cause"] or diagnosis["suspects"][0]


def verdict(diagnosis):
    return diagnosis["verdict"], first(diagnosis)["signature"]


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: error[1])
def test_an_error_of_cudas_means_the_same_under_any_prefix(read, error):
    code, runtime, driver, text, *expected = error
    for prefix in PREFIXES:
        log = prefix.format(code=code, runtime=f"cudaError{runtime}", driver=f"CUDA_ERROR_{driver}", text=text)
        assert verdict(read(log, EXIT)) == tuple(expected), log


@pytest.mark.parametrize(
    ("log", "signature"),
    [
        (f"{WARN}Cuda failure 2 'out of memory'\n{CALLOC}", "gpu-out-of-memory"),
        ("torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB.", "gpu-out-of-memory"),
        ("cudaMallocHost failed: out of memory", "host-allocation-failed"),
        (f"{WARN}Error while creating {SEGMENT}, error: No space left on device (28)", "shared-memory-full"),
        (
            f"{WARN}Error: failed to extend /dev/shm/nccl-Ab3xQz to 96378 bytes\n{WARN}Error while creating {SEGMENT}",
            "shared-memory-full",
        ),
        (
            f"{WARN}NET/Socket : peer 10.4.0.9<4031> message truncated : receiving 9 bytes instead of 4",
            "collective-mismatch",
        ),
        (f"{WARN}Multiple Ranks are using the same GPU/Partition.", "wrong-devices"),
        (
            f"Memory access fault {AGENT} on address 0x23000. Reason: Write access to a read-only page.",
            "illegal-access",
        ),
        (f"{TRACEBACK}huggingface_hub.errors.GatedRepoError: 401 Client Error.", "hub-refused"),
        (f"{TRACEBACK}botocore.exceptions.NoCredentialsError: Unable to locate credentials", "store-refused"),
        (f"{TRACEBACK}ValueError: No available memory for the cache blocks.", "kv-cache-too-small"),
    ],
)
def test_what_is_the_jobs_own_doing(read, log, signature):
    diagnosis = read(log, EXIT)
    assert (*verdict(diagnosis), first(diagnosis)["owner"]) == ("asserted", signature, "tenant")


@pytest.mark.parametrize(
    ("log", "signature"),
    [
        (
            "RuntimeError: CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error",
            "peer-access-failed",
        ),
        (f"{WARN}Cuda failure 719 'unspecified launch failure'\n{CALLOC}", "cuda-unknown-error"),
        (CALLOC, "library-error"),
        ("call to cuStreamSynchronize returned error 719: Launch failed", "cuda-unknown-error"),
        (f"{WARN}Error while attaching to {SEGMENT}, error: No such file or directory (2)", "shared-memory-gone"),
        (f"{WARN}Error while creating {SEGMENT}", "shared-memory-not-created"),
        (f"{WARN}NET/IB : mlx5_0:1 Got async event : local work queue catastrophic error", "fabric-error"),
        (
            f"{WARN}NET/IB : mlx5_0:1 async fatal event on QP (0x7f10): local work queue catastrophic error",
            "fabric-error",
        ),
        (f"{WARN}Message truncated : received 1195725856 bytes instead of 4", "bootstrap-garbled"),
        (
            f"{WARN}Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 401",
            "nvswitch-unusable",
        ),
        (f"{WARN}MNNVL (cliqueSize 72) is available but not working on this system.", "imex-unusable"),
        (f"{WARN}nvmlDeviceGetHandleByIndex(3) failed: Unknown Error", "gpu-unreachable"),
        (
            "RuntimeError: Error 803: system has unsupported display driver / cuda driver combination",
            "driver-library-unfit",
        ),
        (f"HW Exception {AGENT} reason :GPU Hang", "cuda-unknown-error"),
        (
            "DeepEP timeout check failed: rank = 2, thread = 1, value = 1024)\n"
            f"{TRACEBACK}RuntimeError: CUDA error: unspecified launch failure",
            "dispatch-timeout",
        ),
        (
            f"{TRACEBACK}huggingface_hub.errors.HfHubHTTPError: 429 Client Error: Too Many Requests",
            "service-unavailable",
        ),
        (
            f"{TRACEBACK}botocore.exceptions.ClientError: An error occurred (503) when calling the GetObject",
            "store-unavailable",
        ),
    ],
)
def test_a_line_with_several_causes_blames_nobody(read, log, signature):
    diagnosis = read(log, EXIT)
    assert verdict(diagnosis) == ("unconfirmed", signature)
    assert {suspect["owner"] for suspect in diagnosis["suspects"]} == {"tenant", "provider"}
    assert not any(suspect["drain"] for suspect in diagnosis["suspects"])


@pytest.mark.parametrize(
    ("log", "signature"),
    [
        (f"{WARN}NET/IB : mlx5_0:1 async fatal event: local catastrophic error", "printed-adapter-failed"),
        (f"{WARN}NET/IB : Got async event : local catastrophic error\n{RETRIES}", "printed-adapter-failed"),
        (f"{WARN}NET/IB : Got async event : port error\n{RETRIES}", "link-dropped"),
        (f"Memory access fault {AGENT} on address 0x23000. Reason: SRAM ECC failure.", "printed-ecc"),
        ("RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution", "printed-nvlink"),
    ],
)
def test_a_report_of_the_hardwares_own_names_its_node(read, log, signature):
    diagnosis = read(log, EXIT)
    assert (*verdict(diagnosis), first(diagnosis)["node"]) == ("asserted", signature, "gpu07")


@pytest.mark.parametrize(
    "line",
    [
        f"{INFO}Call to ibv_modify_qp failed with 110 Connection timed out, mlx5_0:1, retrying 1/35",
        f"{INFO}socketPollConnect: connect returned No route to host, retrying (1/34) after sleep for 100 msec",
        f"{INFO}Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 1 'invalid argument'. "
        "Proceeding without NVLS support.",
        f"{WARN}NET/IB : mlx5_0:1 Got async error event: client reregistration",
        f'{WARN}Missing "iommu=pt" from kernel command line which can lead to system instablity or hang!',
        "E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected",
        "E cuda_fft.cc:477] Unable to register cuFFT factory: Attempting to register factory for plugin cuFFT",
        "HTTP Error 429 thrown while requesting HEAD https://hub.example/org/model/resolve/main/config.json",
        "wandb: Network error (ConnectionError), entering retry loop.",
    ],
)
def test_a_harmless_line_changes_no_verdict(read, line):
    diagnosis = read(line, KEY_ERROR, EXIT)
    assert (diagnosis["verdict"], first(diagnosis)["owner"]) == ("asserted", "tenant")
    assert any("KeyError" in quote for quote in quotes(diagnosis))
    assert read(f"{INFO}cudaDriverVersion 12040", line)["verdict"] == "clean"


def test_a_step_that_does_not_repeat_suspects_the_gpu_that_got_it_wrong(read):
    nan = f"{TRACEBACK}RuntimeError: Rank 2, node gpu07, device 2, iteration 41: Unexpected result nan (message='')"
    transient = read("Rank 2, node gpu07, device 2, iteration #41: Possible transient error!!", nan, EXIT)
    assert ("wrong-result", "gpu07") in [(suspect["signature"], suspect["node"]) for suspect in transient["suspects"]]
    persistent = read(
        f"{INFO}cudaDriverVersion 1", "Rank 2, node gpu07, device 2, iteration #41: Possible persistent error!!", EXIT
    )
    assert (*verdict(persistent), first(persistent)["node"]) == ("unconfirmed", "wrong-result-earlier", None)


def test_a_rank_is_placed_by_the_whole_communicator_and_not_by_a_split_one(read):
    start = "comm 0x55 rank 10 nranks 16 cudaDev 2 nvmlDev 2 busId 4c000"
    diagnosis = read(
        f"gpu03:41:90 [2] NCCL INFO ncclCommSplit {start} parent 0x54 splitCount 1 color 7 key 1 - Init COMPLETE",
        f"{INFO}ncclCommInitRankConfig_impl {start} commId 0x9a - Init COMPLETE",
        "gpu03:41:90 [2] NCCL INFO cudaDriverVersion 12040",
        "[rank10]: RuntimeError: CUDA error: uncorrectable ECC error encountered",
    )
    assert diagnosis["cause"]["node"] == "gpu07"


def test_pytorchs_advice_on_the_same_line_does_not_hide_the_error(read):
    line = (
        r"RuntimeError('CUDA error: unspecified launch failure\nSearch for `cudaErrorLaunchFailure' in the manual.\n"
        r"CUDA kernel errors might be asynchronously reported at some other API call')"
    )
    assert verdict(read(line)) == ("unconfirmed", "cuda-unknown-error")


def test_a_hub_that_never_answered_is_no_cause_if_the_job_went_on_from_its_cache(read):
    refusal = "HTTP Error 429 thrown while requesting HEAD https://hub.example/org/model/resolve/main/config.json"
    retries = [refusal, "Retrying in 8s [Retry 5/5].", refusal]
    assert verdict(read(*retries)) == ("unconfirmed", "service-unavailable")
    assert verdict(read(*retries, KEY_ERROR, EXIT)) == ("asserted", "exception")
