#!/bin/bash
{## How every job starts. The other templates fill in `work`. Put each path or name through `quote`. ##}
{% for directive in directives %}
#SBATCH {{ directive }}
{% endfor %}

{% for line in setup %}
{{ line }}
{% endfor %}
set -e
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
python={{ python | quote }}
run={{ run | quote }}

{% block work %}{% endblock %}
