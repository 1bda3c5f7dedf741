- defaults: {on: rank}

- id: hub-refused
  title: A model or data set that the hub would not give
  when: {event: job.hub_refused}
  tag: service-refused
  role: fault
  causes: [service-symptom, {tag: exception, lead: 1m}]
  says: the hub has no such model or data set, or the job's token may not read it
  fix: Check the name or path. For a gated or private one, ask for access and give the job your token in HF_TOKEN.
  check: Download it by hand with the same token.
  false_positives: [A local folder on a file system that is not mounted on one node.]
  tests:
    - {events: [{event: job.hub_refused}], expect: fires}
    - {events: [{event: job.service_failed}], expect: silent}
    - {expect: unknown}

- id: hub-offline
  title: A model that is not in the cache of an offline job
  when: {event: job.hub_offline}
  tag: service-refused
  role: fault
  causes: [service-symptom, {tag: exception, lead: 1m}]
  says: the job is set to work offline, and what it asked for is not in its cache
  fix: Download it first, into the HF_HOME that the job uses.
  check: List that cache from inside the job.
  false_positives: [A cache on a file system that is not mounted on one node.]
  tests:
    - {events: [{event: job.hub_offline}], expect: fires}
    - {events: [{event: job.hub_refused}], expect: silent}
    - {expect: unknown}

- id: store-refused
  title: An object that the store would not give
  when: {event: job.store_refused}
  tag: service-refused
  role: fault
  causes: [{tag: exception, lead: 1m}]
  says: the object store has no such object, or the job's credentials are missing, expired or not allowed to use it
  fix: Check the bucket and key, and give the job credentials that last as long as it runs.
  check: Fetch the object by hand with the same credentials.
  false_positives: [A credential service of the site that was down.]
  tests:
    - {events: [{event: job.store_refused}], expect: fires}
    - {events: [{event: job.store_failed}], expect: silent}
    - {expect: unknown}

- id: service-unavailable
  title: An outside service that did not answer
  when: {event: job.service_failed}
  tag: service-symptom
  role: suspect
  says: >-
    {device} could not get an answer from {service}; the nodes may have no way out, or too many ranks asked at once
  fix: Fetch what the job needs before it starts, and run it in offline mode.
  check: Try the address in the quoted line with `curl` from inside a job, with the site's proxy settings.
  shortlist:
    - layer: network
      owner: provider
      says: the site's proxy, DNS or uplink failed, or {service} itself was down
      check: Try that address from {node} and from outside the site.
  false_positives: [A request that succeeded when it was tried again.]
  tests:
    - {events: [{event: job.service_failed, service: the model hub}], expect: fires}
    - {events: [{event: job.hub_refused}], expect: silent}
    - {expect: unknown}

- id: store-unavailable
  title: An object store that did not answer
  when: {event: job.store_failed}
  tag: service-symptom
  role: suspect
  causes: [{tag: exception, lead: 1m}, {tag: collective-timeout, within: 1h, lead: 5m}]
  hardware: false
  layer: storage
  says: the object store, or the way to it, failed {device}
  fix: Make the check, then run the job again.
  check: Try the endpoint from {node}, and read the store's own status for that time.
  shortlist:
    - layer: workload
      owner: tenant
      says: the job asks faster than the store allows, or names the wrong endpoint
      check: Check the endpoint and region, and try with fewer readers and more retries.
  false_positives: [A request that succeeded when it was tried again.]
  tests:
    - {events: [{event: job.store_failed}], expect: fires}
    - {events: [{event: job.store_refused}], expect: silent}
    - {expect: unknown}
