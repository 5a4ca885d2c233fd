"""From pictures to fields: the job, the pipeline and its retries."""
