{% extends "job.sbatch" %}
{## `--executor slurm`: a dask worker, which takes tasks from the scheduler until the run ends. ##}
{% block work %}
exec "$python" -m bets_cli.execution.remote.worker {{ scheduler | quote }} --name "$SLURM_JOB_ID" \
    --keys {{ keys | quote }} --threads {{ cores }} --timeout {{ timeout }}{% if interface %} --interface {{ interface | quote }}{% endif %}

{% endblock %}
