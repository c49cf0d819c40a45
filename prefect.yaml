# Deploys evalcore's flows to a work pool. See docs/production.md.
#
#   prefect work-pool create evalcore --type process
#   prefect deploy --all
#   prefect worker start --pool evalcore
name: evalcore

build:
  - evalcore.deployments.cadences.home_folder: {id: home}

# The flows are imported from the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory: {directory: .}

definitions:
  work_pool: &work_pool
    name: evalcore
    job_variables:
      # Prefect stores these as they are. Credentials and EVALCORE_DATABASE_URL go in the worker's environment.
      env:
        EVALCORE_HOME: "{{ home.path }}"
        DO_NOT_TRACK: "1"

deployments:
  - name: run-plan
    entrypoint: evalcore.flows.run_plan.run_plan
    work_pool: *work_pool

  - name: resume-run
    entrypoint: evalcore.flows.run_plan.resume_run
    work_pool: *work_pool

  - name: leaderboard
    entrypoint: evalcore.flows.groups.leaderboard
    work_pool: *work_pool

  - name: model-change
    entrypoint: evalcore.flows.groups.model_change
    work_pool: *work_pool
