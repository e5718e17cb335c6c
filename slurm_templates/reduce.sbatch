{% extends "job.sbatch" %}
{## `bets submit`: the single job before and after each array. It does what the last array left undone,
    and the reducers. Then it starts the next stage or, at the end of the run, writes the report. ##}
{% block work %}
{% for stage in stages %}
"$python" -m bets_cli work "$run" --stage {{ stage | quote }} --executor local --workers {{ cores }}
{% endfor %}
{% if next_stage %}
# One task, so that its kernels are compiled once for the whole array.
"$python" -m bets_cli work "$run" --stage {{ next_stage | quote }} --partition 1/{{ next_tasks }} --executor local
{% else %}
"$python" -m bets_cli report "$run"
{% endif %}
{% endblock %}
