"""Made-up secrets, in the ways in which a job prints them. `@@` stands for the secret."""

import random
import string

LETTERS = string.ascii_letters + string.digits


def is_left(secret: str, text: str) -> bool:
    """Eight characters of it count."""
    return any(secret[at : at + 8] in text for at in range(len(secret) - 7))


def passwords(rng: random.Random) -> list[str]:
    """Only their place gives these away."""
    return ["swordfish", f"hunter{rng.randrange(10, 99)}", "Winter-2031!", "".join(rng.choices(LETTERS, k=10))]


def tokens(rng: random.Random) -> list[str]:
    def made(alphabet: str, length: int) -> str:
        return "".join(rng.choices(alphabet, k=length))

    return [
        made(LETTERS, 20),
        made(LETTERS, 32),
        made(LETTERS + "+/", 40),
        made(LETTERS + "-_", 43),
        made(string.ascii_letters, 34),
        made(string.ascii_lowercase + string.digits, 32),
        made(string.ascii_uppercase + "234567", 32),
        made("0123456789abcdef", 32),
        made("0123456789abcdef", 40),
        "-".join(made("0123456789abcdef", length) for length in (8, 4, 4, 4, 12)),
    ]


# Each is tried with every password and every token.
TELLING = r"""
WANDB_KEY=@@
OPENAI_KEY=@@
export DB_PASS=@@
declare -x ZORBLAX="@@"
MY_THING='@@' python train.py
SLURM_EXPORT_ENV=ALL,FOO=@@,BAR=1
+ export ANYTHING=@@
++ mytool @@
+ echo @@
3: + ./fetch.sh bucket @@
[2031-01-02 10:11:12] + vault unwrap @@
+run.sh:12: mytool @@
curl -u ana:@@ https://data.example/x
curl -H "Authorization: Bearer @@" https://data.example/x
curl -H 'X-Api-Key: @@' https://data.example/x
docker login -u ana -p @@ registry.example
mysql -uroot -p@@ runs
sshpass -p @@ ssh gate
wandb login --relogin @@
huggingface-cli login --token @@
python train.py --lr 0.1 --hub-token=@@
python train.py --db-pw @@ --epochs 3
python train.py --zorblax=@@
python train.py +logger.auth=@@
fatal: unable to access 'https://@@@git.example/x.git/': The requested URL returned error: 403
postgresql://ana:@@@db.example:5432/runs
redis://:@@@cache:6379/0
403 Client Error: Forbidden for url: https://store.example/a?sv=2031&sig=@@&sp=r
Server=db;User Id=ana;Pwd=@@;
password: @@
  db_login: @@
  zorblax: "@@"
  - access: @@  # for the store
config: {lr: 0.1, zorblax: @@}
ZORBLAX	@@
GREETING=hello @@
python train.py --zorblax @@
aws_secret_access_key = @@
{"user": "ana", "pw": "@@"}
{"zorblax":"@@"}
{\"apiKey\": \"@@\"}
{'lr': 0.1, 'zorblax': '@@'}
Namespace(lr=0.1, zorblax='@@', epochs=3)
Config(auth=b'@@')
Settings(db=SecretStr('@@'))
environ({'FOO': '@@', 'HOME': '/home/ana'})
subprocess.CalledProcessError: Command '['wandb', 'login', '@@']' returned non-zero exit status 1.
subprocess.CalledProcessError: Command '['tool', '--password', '@@']' returned non-zero exit status 1.
    requests.get(url, auth=("ana", "@@"))
    os.environ["ZORBLAX"] = "@@"
  wandb_key ....................................... @@
<password>@@</password>
machine git.example login ana password @@
Cookie: theme=dark; sid=@@
ValueError: login failed, token=@@
AuthenticationError: Incorrect API key provided: @@
""".strip("\n").splitlines()

# Nothing but the token's own look gives it away.
BARE = r"""
@@
using @@ for this run
KeyError: '@@'
ValueError: could not convert string to float: '@@'
bash: @@: command not found
POST https://chat.example/services/@@ failed
    client = Client("@@")
""".strip("\n").splitlines()

# These hold no secret, and a reader needs every word.
READABLE = r"""
KeyError: 'input_ids'
KeyError: 'WANDB_API_KEY'
KeyError: 'password'
KeyError: 'model.layers.31.self_attn.q_proj.weight'
omegaconf.errors.ConfigAttributeError: Missing key: learning_rate
    full_key: model.hidden_size
Missing key(s) in state_dict: "encoder.block.0.layer.0.SelfAttention.q.weight", "lm_head.weight".
run.sh: line 4: HF_TOKEN: unbound variable
ValueError: Token is required but no token found. Invalid token provided.
huggingface_hub.errors.LocalTokenNotFoundError: Invalid user token.
FileNotFoundError: [Errno 2] No such file or directory: '/scratch/ana/run_2031-01-02_10-11-12/checkpoint-12000/x.bin'
OSError: /home/ana/hub/models--meta-llama--Llama-3.1-70B-Instruct/snapshots/1605565b47bb9346c5515c34102e054115b4f98b
cp: cannot stat 'data/train.tar': No such file or directory
RuntimeError: mat1 and mat2 shapes cannot be multiplied (32x4096 and 1024x512)
size mismatch: copying a param with shape torch.Size([32000, 4096]), got shape=(32, 128) dtype=torch.bfloat16
TypeError: forward() got an unexpected keyword argument 'num_items_in_batch'
ValueError: Expected more than 1 value per channel, got mode='mean', backend='inductor', device=cuda:3
WorkNCCL(SeqNum=1048576, OpType=_ALLGATHER_BASE, NumelIn=131072000, NumelOut=1048576000, Timeout(ms)=600000) ran for
gpu-h100-0412:88123:88200 [3] NCCL WARN NET/IB : Got completion from peer 10.0.3.7<41234> with status=12 opcode=0
NCCL_SOCKET_IFNAME=bond0.120 CUDA_VISIBLE_DEVICES=0,1,2,3 WORLD_SIZE=512 DATA=/scratch/ana/c4
For debugging consider passing CUDA_LAUNCH_BLOCKING=1 or PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
srun: error: ip-10-24-113-207.us-west-2.compute.internal: task 3: Killed
  host      : x3005c0s31b1n0.hsn.cm.cluster.example
slurmstepd: error: StepId=812.batch exceeded memory limit
  exitcode  : -9 (pid: 4121)
Unable to reach GPU-5ba4e0c1-7d2f-4a9b-8c3e-1f6a9d0b72e4, uuid=GPU-5ba4e0c1-7d2f-4a9b-8c3e-1f6a9d0b72e4
ImportError: libtorch.so: undefined symbol: _ZN3c104cuda20CUDACachingAllocator9allocatorE
frame #1: c10::detail::torchCheckFail(char const*) + 0x64 (0x7f3a9c2d1e34 in /opt/lib/libc10.so)
AttributeError: 'Qwen2VLForConditionalGeneration' object has no attribute 'hf_device_map_for_layers'
sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_warpgroupsize1x1x1 failed: CUBLAS_STATUS_EXECUTION_FAILED
step 1200 | loss: 2.31 | consumed tokens: 39401 | lr=3e-4 | max_tokens=4096 | eos_token='</s>'
{"error": {"message": "The model does not exist", "type": "invalid_request_error", "code": 404}}
train.py: error: argument --batch-size: invalid int value: 'big'; use --overwrite_output_dir instead
FATAL: while pulling docker://nvcr.io/nvidia/pytorch:24.07-py3: git@git.example:lab/x.git is unreachable
  + Exception Group Traceback (most recent call last):
""".strip("\n").splitlines()
