#!/bin/sh
# Submit from this folder with `sbatch sweep.sbatch [EPISODES [RUNS]]`. If the job runs out of time,
# submit it again: the runs that had finished are read from the checkpoints.
#SBATCH --job-name=posi-sweep
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=00:30:00

srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    posi run sweep.posi --set episodes="${1:-10_000_000}" --set runs="${2:-64}" \
    --threads "$SLURM_CPUS_PER_TASK" --checkpoint checkpoints
