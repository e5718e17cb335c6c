{% extends "job.sbatch" %}
{## `bets submit`: each element of the array does one of a stage's `parts`. ##}
{% block work %}
"$python" -m bets_cli work "$run" --stage {{ stage | quote }} --partition "$SLURM_ARRAY_TASK_ID/{{ parts }}" \
    --executor local --workers {{ cores }}
{% endblock %}
