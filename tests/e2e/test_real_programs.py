"""Real programs fail under real Slurm, and the report gives their own reason."""

import shutil

import pytest

from tests.e2e.conftest import INSTALLED, only_on
from tests.support.exam import explained, quotes
from tests.support.waiting import until

pytestmark = [pytest.mark.slurm, only_on(INSTALLED)]

# The lab's hosts have only loopback, and claim more CPUs than there are.
SETTINGS = """mkdir $SLURM_JOB_ID && cd $SLURM_JOB_ID || exit
export OMP_NUM_THREADS=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
"""
LAMMPS = """cat >in.melt <<END
lattice fcc 0.8442
region box block 0 4 0 4 0 4
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 1
pair_style {style} 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
timestep {step}
run 50
END
mpirun -n 2 lmp -in in.melt"""
GROMACS = """cp /usr/share/gromacs/top/spc216.gro conf.gro
printf '#include "oplsaa.ff/%s.itp"\\n' forcefield spce >topol.top
printf '%s\\n' '[ system ]' water '[ molecules ]' 'SOL 216' >>topol.top
printf '%s\\n' nsteps=5000 dt=0.02 rcoulomb=0.7 rvdw=0.7 rlist=0.8 verlet-buffer-tolerance=-1 \\
    gen-vel=yes gen-temp=3000 gen-seed=1 define=-DFLEXIBLE constraints=h-bonds >grompp.mdp
gmx grompp -maxwarn 9 && gmx mdrun -nt 1"""
FORTRAN = """echo "open(10, file='mesh.dat', status='old'); end" >solver.f90
gfortran solver.f90 -o solver && srun --label ./solver"""

# Each script, the signature if it must be a particular one, and the words that must be quoted.
FAILURES = [
    (GROMACS, "simulation-unstable", "Too many LINCS warnings"),
    (LAMMPS.format(style="lj/cut", step=0.5), "simulation-unstable", "Lost atoms"),
    (LAMMPS.format(style="lj/cot", step=0.005), None, "Unrecognized pair style"),
    (FORTRAN, None, "Cannot open file 'mesh.dat'"),
    ("Rscript -e 'library(absent)'", None, "there is no package called"),
    ("mpirun -n 9 true", "request-refused", "not enough slots"),
    ("srun -n 99 true", "request-refused", "More processors requested"),
]


def test_each_failure_is_the_tenants_and_is_quoted_and_a_good_run_is_clean(site):
    if missing := [name for name in ("gmx", "lmp", "mpirun", "gfortran", "Rscript") if not shutil.which(name)]:
        pytest.skip(f"not installed: {', '.join(missing)}")

    def submit(script):
        return site.submit("-N1", "-n2", "--mem=1000", "--gres=gpu:1", script=SETTINGS + script)

    def output(job):
        return site.dir / f"work/slurm-{job.id}.out"

    jobs = [submit(script) for script, _, _ in FAILURES]
    good = submit(LAMMPS.format(style="lj/cut", step=0.005))
    for job, (_, signature, words) in zip(jobs, FAILURES, strict=True):

        def is_right(found, signature=signature, words=words):
            assert found["cause"] and found["cause"]["owner"] == "tenant", found
            assert signature in (None, found["cause"]["signature"])
            assert any(words in quote for quote in quotes(found)), found["cause"]
            return True

        job.wait(120)
        assert is_right(explained(output(job)))
        until(lambda job=job: is_right(job.diagnoses()[0]), 30, 0.4)
    good.wait(120).expect("COMPLETED clean cleared")
    assert explained(output(good))["verdict"] == "clean"
