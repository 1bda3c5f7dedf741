"""Reading `scontrol show job`."""

from harbor_slurm.schedulers.slurm import allocation


def test_an_allocation_with_typed_gpus_and_a_name_that_mimics_fields():
    shown = """JobId=8 ArrayJobId=8 ArrayTaskId=3 JobName=x Requeue=0 NodeList=other
   Requeue=1 Restarts=0 BatchFlag=1
   ReqNodeList=(null) ExcNodeList=n[7-8]
   NodeList=n[1-3]
     Nodes=n[1-2] CPU_IDs=0-3 Mem=10 GRES=gpu:h100:3(IDX:0-1,5)
     Nodes=n3 CPU_IDs=0 Mem=10 GRES=
"""
    job = allocation.parse("8", shown)
    assert job.gpus == {"n1": ["0", "1", "5"], "n2": ["0", "1", "5"], "n3": []}
    assert (job.name, job.field("Requeue"), job.excluded) == ("8_3", "1", ["n7", "n8"])
