#!/usr/bin/env bash
#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=8 --time=1:00:00
# Tunes a GPU model on all of a job's GPUs. Usage: sbatch tune.sbatch --seen --budget 50m
set -euo pipefail

# Each task writes a cache of its own, and reads yours for the problems that programs have met.
own=${KILN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kiln/cache.db}
shards=shards-$SLURM_JOB_ID
kiln cache prune
# shellcheck disable=SC2016  # Each task expands these.
KILN_SITE_CACHE=$own srun sh -c 'KILN_CACHE=$0/$SLURM_PROCID.db kiln tune --shard auto "$@"' \
  "$shards" "$@"
kiln cache import "$shards"/*.db
kiln cache export winners.json
