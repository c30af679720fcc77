openapi: 3.0.3
info:
  title: syncer
  version: "1"
  description: >-
    Any member answers any request; those under /v1 are passed to the leader.
    A node without credentials listens on loopback only and asks for none. With
    them it speaks TLS and asks for the token or a client certificate. Later
    releases may add fields to the replies.
security: [{}, {token: []}]
paths:
  /v1/pipelines:
    get:
      operationId: listPipelines
      summary: Describe every pipeline
      responses:
        "200":
          description: The pipelines, in the file's order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipelines"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getPipeline
      summary: Describe one pipeline
      responses:
        "200":
          description: The pipeline.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/lag:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getLag
      summary: Lag in all, by source and by shard
      responses:
        "200":
          description: The lag.
          content: {application/json: {schema: {$ref: "#/components/schemas/Lag"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/position:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getPosition
      summary: Positions by source and by shard
      responses:
        "200":
          description: The positions.
          content: {application/json: {schema: {$ref: "#/components/schemas/Position"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/wait:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: wait
      summary: Wait until the target has all that the origin has committed by now
      description: Answers 409 if the pipeline or one that feeds it is paused or stopped, and 412 when the time is up.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                timeout_seconds: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 3600, default: 3600}
      responses:
        "200":
          description: It has.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/pause:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: pause
      summary: Hold the pipeline
      responses:
        "200":
          description: The pipeline once it obeys.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/resume:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: resume
      summary: Let a paused pipeline go on, or a stopped one try again
      responses:
        "200":
          description: The pipeline once it obeys.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/recopy:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: recopy
      summary: Copy again, and remove rows that the source lacks
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                table: {type: string, description: Every table if left out.}
      responses:
        "200":
          description: The pipeline once it obeys.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/dead-letters:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: listDeadLetters
      summary: The rows that the target rejected and that are set aside
      responses:
        "200":
          description: The letters, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeadLetters"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/dead-letters/replay:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: replayDeadLetters
      summary: Write the row of each dead letter as the origin has it now
      responses:
        "200":
          description: The pipeline once it obeys.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/dead-letters/discard:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: discardDeadLetters
      summary: Give the dead letters up
      responses:
        "200":
          description: The pipeline once it obeys.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/ddl:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: decide
      summary: Apply or skip the held statement
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [decision]
              properties:
                decision: {type: string, enum: [apply, skip]}
                statement: {type: string, description: Act only if this is the held_statement.}
      responses:
        "200":
          description: The pipeline once it obeys.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/rate:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: setCopyRate
      summary: Limit the copy
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                rows_per_second: {type: integer, minimum: 0, nullable: true, description: "0 is no limit, and null is the file's."}
      responses:
        "200":
          description: The pipeline once it obeys.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/verification:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getFindings
      summary: List the passes and the differences that remain
      responses:
        "200":
          description: The findings.
          content: {application/json: {schema: {$ref: "#/components/schemas/Findings"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/verify:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: verify
      summary: Order a pass, or join the same one if it is under way
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                mode: {type: string, enum: [full, sample, recent], default: full}
                repair: {type: boolean}
                percent: {type: number, minimum: 0, maximum: 100, description: "The share of a sample; 0 is the file's."}
                within_seconds: {type: number, minimum: 0, description: "How far back changed keys count; not for a full pass."}
                restart: {type: boolean, description: Give up a pass that is under way.}
      responses:
        "200":
          description: The pass, whose progress and result are in the findings under its id.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pass"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/verify/cancel:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: cancelVerify
      summary: Give up the ordered pass
      responses:
        "200":
          description: The pipeline.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/acknowledge:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: acknowledge
      summary: Lift a suspension of repairs, and thaw the frozen rows
      responses:
        "200":
          description: The pipeline.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/arm:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: arm
      summary: Put the fence's triggers on both sides
      description: Answers 409 with whatever is in the way.
      responses:
        "200":
          description: The pipeline, armed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/disarm:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: disarm
      summary: Remove the fence's triggers
      responses:
        "200":
          description: The pipeline, disarmed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pipeline"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/switch:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: switch
      summary: Move writes to a store
      description: After a 503, read the pipeline or send the request again.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [to]
              properties:
                to: {type: string, description: One of the pipeline's two stores.}
                dry_run: {type: boolean}
                skip_gates:
                  type: array
                  items: {type: string, enum: [steady, verified, differences, writers, definitions, triggers, foreign-keys, unique-keys, broadcast]}
      responses:
        "200":
          description: The store takes writes, or a dry run has passed.
          content: {application/json: {schema: {$ref: "#/components/schemas/Switch"}}}
        "409":
          description: A gate has refused it, it has aborted, or the pipeline is finished.
          content: {application/json: {schema: {anyOf: [{$ref: "#/components/schemas/Switch"}, {$ref: "#/components/schemas/Error"}]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/finish:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: finish
      summary: End the pipeline for good
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                confirm: {type: boolean, description: Without it nothing is changed.}
      responses:
        "200":
          description: What finishing means.
          content: {application/json: {schema: {$ref: "#/components/schemas/Farewell"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/writer:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getWriter
      summary: The store that takes writes, as a long poll
      description: The member answers by itself, also without a leader. Ignore a reply whose switch is lower than one already seen.
      parameters:
        - {name: after, in: query, schema: {type: integer, minimum: 0}, description: Wait until switch is above this.}
        - {name: timeout_seconds, in: query, schema: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 3600, default: 30}}
      responses:
        "200":
          description: The store, also when the time is up.
          content: {application/json: {schema: {$ref: "#/components/schemas/Writer"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/routing:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getRouting
      summary: Where writes and reads go, as a long poll
      description: The member answers by itself, also without a leader. Ignore writes_to if switch is lower than one already seen.
      parameters:
        - {name: unless, in: query, schema: {type: string}, description: Wait until the tag is not this one.}
        - {name: timeout_seconds, in: query, schema: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 3600, default: 30}}
      responses:
        "200":
          description: The routing, also when the time is up.
          content: {application/json: {schema: {$ref: "#/components/schemas/Routing"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/reads:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getReads
      summary: The share of reads that goes to the target, and the gates of the next step
      responses:
        "200":
          description: The reads.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reads"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: moveReads
      summary: Change the share, the allow list or the shadow reads
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                percent: {type: integer, minimum: 0, maximum: 100, description: Zero also ends shadow reads.}
                next: {type: boolean, description: Take the next step of the ladder; not together with percent.}
                auto: {type: boolean, description: Take each step as soon as its gates are open.}
                allow: {type: array, items: {type: string}}
                shadow_percent: {type: number, minimum: 0, maximum: 100}
                skip_gates: {type: array, items: {type: string, enum: [steady, verified, differences, ladder, hold, shadow, latency]}}
      responses:
        "200":
          description: The reads afterwards. A gate refuses with 409.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reads"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/reads/report:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    post:
      operationId: reportReads
      summary: Tell what an application has seen since its last report
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                level: {type: integer, minimum: 0, description: That of the routing under which the reads were made.}
                served: {type: integer, minimum: 0}
                compared: {type: integer, minimum: 0}
                different: {type: integer, minimum: 0}
                source: {$ref: "#/components/schemas/Histogram"}
                target: {$ref: "#/components/schemas/Histogram"}
                failed_dual_writes: {type: integer, minimum: 0}
                braked: {type: boolean}
      responses:
        "200":
          description: The report is taken.
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pipelines/{name}/sizes:
    parameters: [{$ref: "#/components/parameters/Pipeline"}]
    get:
      operationId: getSizes
      summary: Rows in each shard, by MySQL's estimates
      description: The member asks the stores by itself, and keeps the answer for between 2 s and a minute.
      responses:
        "200":
          description: The sizes, also if some databases gave no answer.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sizes"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/overview:
    get:
      operationId: getOverview
      summary: The cluster, the stores, and each pipeline with its place in the runbook
      description: It asks no store anything and holds up no order, so it may be polled.
      responses:
        "200":
          description: The overview.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster:
    get:
      operationId: getCluster
      summary: List the members
      responses:
        "200":
          description: The cluster.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster/add:
    post:
      operationId: addMember
      summary: Make a running node a member, and wait until it votes
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [id, address]
              properties:
                id: {type: string}
                address: {type: string, description: The HOST:PORT that it advertises.}
      responses:
        "200":
          description: The cluster after the change.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster/remove:
    post:
      operationId: removeMember
      summary: Take a member out
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [id]
              properties:
                id: {type: string}
      responses:
        "200":
          description: The cluster after the change.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster/handover:
    post:
      operationId: handover
      summary: Pass the lead on
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                to: {type: string, description: Any other fit member if left out.}
      responses:
        "200":
          description: The cluster after the change.
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/audit:
    get:
      operationId: getAudit
      summary: List the last 1,000 actions
      responses:
        "200":
          description: The actions, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      operationId: getDescription
      summary: This description
      responses:
        "200":
          description: The description.
          content: {application/yaml: {}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: This member's metrics
      responses:
        "200":
          description: The metrics, in Prometheus's format.
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process answers
      security: []
      responses:
        "200":
          description: It does.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether this member has passed its checks and knows a leader
      security: []
      responses:
        "200":
          description: It has and does; otherwise the status is 503.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Pipeline: {name: name, in: path, required: true, schema: {type: string}}
  responses:
    Error:
      description: >-
        400 a bad request, 401 no credentials, 403 a foreign Host or Origin, 404 no
        such pipeline or table, 409 refused, 412 a wait timed out, 413 too large,
        415 not JSON, 429 too many at once, 503 no leader or an unknown outcome.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    State:
      type: string
      enum: [starting, waiting, copying, streaming, paused, retrying, stopped, switching, finished]
    LagSeconds:
      type: number
      nullable: true
      description: The age of the oldest committed change that is not in the target; null if unknown.
    Checkpoint:
      type: object
      description: The GTID set that the database has stored, by source.
      additionalProperties: {type: string}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
    Pipelines:
      type: object
      required: [pipelines]
      properties:
        pipelines: {type: array, items: {$ref: "#/components/schemas/Pipeline"}}
    Pipeline:
      type: object
      required: [name, state, direction, writes_to, lag_seconds, error, from, to, epoch, copy_rate, dead_letters, copy, sources, shards, verification, cutover]
      properties:
        name: {type: string}
        state: {$ref: "#/components/schemas/State"}
        direction: {type: string, enum: [forward, reverse]}
        writes_to: {type: string, description: "The store that takes the application's writes."}
        lag_seconds: {$ref: "#/components/schemas/LagSeconds"}
        error: {type: string, description: "What went wrong, where, and how to go on; empty unless retrying or stopped."}
        from: {type: string}
        to: {type: string}
        epoch: {type: integer}
        activity: {type: string, description: "What the pipeline is busy with or waiting for."}
        held_statement: {type: string, description: "The ID of the statement that awaits a decision."}
        copy_rate: {type: integer, description: "The limit in rows a second; 0 for none."}
        dead_letters: {type: integer, description: "Rows that the target rejected and that are set aside."}
        copy: {$ref: "#/components/schemas/Copy"}
        sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
        shards: {type: array, items: {$ref: "#/components/schemas/Shard"}}
        verification: {$ref: "#/components/schemas/Verification"}
        cutover: {$ref: "#/components/schemas/Cutover"}
    DeadLetters:
      type: object
      required: [pipeline, letters, replaying]
      properties:
        pipeline: {type: string}
        letters: {type: array, items: {$ref: "#/components/schemas/DeadLetter"}}
        replaying: {type: boolean, description: "A replay is ordered, and begins when the pipeline next starts."}
    DeadLetter:
      type: object
      required: [table, row, raw_key, reason, at]
      properties:
        table: {type: string}
        row: {type: string, description: "The key, for people."}
        raw_key: {type: string, format: byte}
        reason: {type: string}
        at: {type: string, format: date-time}
    Cutover:
      type: object
      required: [armed, switch, pause_seconds, refused_writes, dual_writes, stray_writes, hooks_pending, error]
      properties:
        armed: {type: boolean}
        switch: {type: integer, description: "The number of the last switch; 0 before the first. Numbers rise, with gaps."}
        switched_at: {type: string, format: date-time}
        pause_seconds: {type: number, nullable: true, description: "Of the last switch that this leader made."}
        refused_writes: {type: integer, nullable: true, description: "Since the servers started; null if they cannot tell."}
        dual_writes: {type: integer, description: "Rows, since this member started."}
        stray_writes: {type: integer, description: "Rows, since this member started."}
        last_stray: {$ref: "#/components/schemas/Stray"}
        hooks_pending: {type: boolean}
        error: {type: string, description: "What is wrong with a fence, a trigger or a hook. It is being retried."}
    Stray:
      type: object
      required: [at, place, key, transaction]
      properties:
        at: {type: string, format: date-time}
        place: {type: string}
        key: {type: string}
        transaction: {type: string}
    Writer:
      type: object
      required: [pipeline, writes_to, switch, switching]
      properties:
        pipeline: {type: string}
        writes_to: {type: string}
        switch: {type: integer}
        switching: {type: boolean, description: "Both sides may be closed just now."}
    Switch:
      type: object
      required: [outcome, error, pause_seconds, gates, pipeline]
      properties:
        outcome: {type: string, enum: [switched, unchanged, ready, refused, aborted]}
        error: {type: string}
        pause_seconds: {type: number}
        gates: {type: array, items: {$ref: "#/components/schemas/Gate"}}
        pipeline: {$ref: "#/components/schemas/Pipeline"}
    Histogram:
      type: object
      description: Counts by bucket, from 0 to 380. Bucket n ends at 1.05^n microseconds.
      additionalProperties: {type: integer, minimum: 0}
    Routing:
      type: object
      required: [tag, writes_to, switch, switching, finished, led, percent, shadow_percent, auto, level]
      properties:
        tag: {type: string}
        writes_to: {type: string}
        switch: {type: integer}
        switching: {type: boolean}
        finished: {type: boolean}
        led: {type: boolean, description: False if the member knows no leader and may be out of date.}
        percent: {type: integer}
        allow: {type: array, items: {type: string}}
        shadow_percent: {type: number}
        auto: {type: boolean}
        level: {type: integer}
        withheld: {type: array, items: {type: integer}, description: Indexes of the target's databases that take no reads.}
    Reads:
      type: object
      required: [pipeline, writes_to, target, percent, shadow_percent, auto, withheld, served, compared, different,
        source_p99_seconds, target_p99_seconds, failed_dual_writes, next, gates]
      properties:
        pipeline: {type: string}
        writes_to: {type: string, description: If it is the target then all reads go there.}
        target: {type: string}
        percent: {type: integer}
        allow: {type: array, items: {type: string}}
        shadow_percent: {type: number}
        auto: {type: boolean}
        since: {type: string, format: date-time}
        reason: {type: string, description: Of a change that nobody ordered.}
        withheld: {type: array, items: {type: string}}
        served: {type: integer}
        compared: {type: integer}
        different: {type: integer}
        source_p99_seconds: {type: number}
        target_p99_seconds: {type: number}
        failed_dual_writes: {type: integer}
        next: {type: integer}
        gates: {type: array, items: {$ref: "#/components/schemas/Gate"}}
    Gate:
      type: object
      required: [name, verdict, reason, problems]
      properties:
        name: {type: string}
        verdict: {type: string, enum: [passed, failed, skipped]}
        reason: {type: string}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    Problem:
      type: object
      required: [where, what, fix]
      properties:
        where: {type: string}
        what: {type: string}
        fix: {type: string}
    Farewell:
      type: object
      required: [pipeline, warnings, left_to_do]
      properties:
        pipeline: {$ref: "#/components/schemas/Pipeline"}
        warnings: {type: array, items: {type: string}}
        left_to_do: {type: array, items: {type: string}}
    Verification:
      type: object
      required: [clean_passes, remaining, frozen, unacknowledged, suspended, steady_seconds, caught_up]
      properties:
        clean_passes: {type: integer, description: "Full passes in a row that found no difference."}
        remaining: {type: integer, description: "Known differences that are not mended."}
        frozen: {type: integer, description: "Those of them that repairs have given up on."}
        unacknowledged: {type: integer, description: "Differences found since the last acknowledgement."}
        suspended: {type: string, description: "The threshold that they passed; empty if none."}
        steady_seconds: {type: number, description: "How long the pipeline has been level and free of new differences."}
        caught_up: {type: boolean, description: "That has lasted for cutover.steady_for."}
    Findings:
      type: object
      required: [pipeline, differences, running, finished]
      properties:
        pipeline: {$ref: "#/components/schemas/Pipeline"}
        differences: {type: array, items: {$ref: "#/components/schemas/Difference"}}
        running: {type: array, items: {$ref: "#/components/schemas/Pass"}}
        finished: {type: array, items: {$ref: "#/components/schemas/Pass"}, description: "The last pass of each slot."}
    Pass:
      type: object
      required: [id, slot, mode, repair, started_at, rows, estimate, tables, found, fresh, repaired, kinds, differences]
      properties:
        id: {type: string}
        slot: {type: string, enum: [ordered, recent, sample, full], description: "Ordered by a person, or which routine it is."}
        mode: {type: string, enum: [full, sample, recent]}
        repair: {type: boolean}
        percent: {type: number}
        within_seconds: {type: number}
        started_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
        error: {type: string, description: "Why the pass did not compare all that it was to."}
        rows: {type: integer}
        estimate: {type: integer}
        changes_since: {type: string, format: date-time, description: "How far back the changed keys were known."}
        tables: {type: array, items: {$ref: "#/components/schemas/TableTotals"}}
        found: {type: integer}
        fresh: {type: integer, description: "Differences that no earlier pass had left open."}
        repaired: {type: integer}
        kinds: {type: object, additionalProperties: {type: integer}}
        breach: {type: string, description: "The threshold that the fresh differences pass."}
        differences: {type: array, items: {$ref: "#/components/schemas/Difference"}, description: "At most 1,000."}
    TableTotals:
      type: object
      required: [name, copies, origin_rows, target_rows]
      properties:
        name: {type: string}
        copies: {type: integer, description: "How often the target holds each row; its totals cover all copies."}
        origin_rows: {type: integer}
        target_rows: {type: integer}
        sums: {type: array, items: {$ref: "#/components/schemas/Sum"}}
        changed_keys: {type: integer}
        bookmark: {type: string, format: byte, description: "Opaque; where the next sample goes on."}
    Sum:
      type: object
      required: [column, origin, target]
      properties:
        column: {type: string}
        origin: {type: string}
        target: {type: string}
    Difference:
      type: object
      required: [kind, table, key, shard, outcome, repairs, found_at, at]
      properties:
        kind: {type: string, enum: [extra, changed, missing, systematic]}
        table: {type: string}
        key: {type: string}
        shard: {type: string, description: "The target database's name, a slash and the shard table."}
        fields: {type: array, items: {type: string}}
        belongs_on: {type: string, description: "The shard on which the origin's row of that key belongs."}
        patterns: {type: array, items: {type: string}}
        outcome: {type: string, enum: [open, repaired, frozen]}
        repairs: {type: integer}
        found_at: {type: string, format: date-time}
        at: {type: object, description: "Opaque; the key and shard as syncer holds them."}
    Copy:
      type: object
      required: [rows, estimate, rows_per_second, seconds_left, tables]
      properties:
        rows: {type: integer}
        estimate: {type: integer}
        rows_per_second: {type: number}
        seconds_left: {type: number, nullable: true}
        tables: {type: array, items: {$ref: "#/components/schemas/Table"}}
    Table:
      type: object
      required: [name, stage, rows, estimate, writes]
      properties:
        name: {type: string}
        stage: {type: string, enum: [sweeping, copying, indexing, done]}
        rows: {type: integer}
        estimate: {type: integer}
        writes: {type: array, items: {type: integer}, nullable: true, description: "Rows sent to each shard table in this attempt."}
    Source:
      type: object
      required: [name, executed, read, applied, transactions_behind, lag_seconds, retained_until]
      properties:
        name: {type: string}
        executed: {type: string, nullable: true, description: "The GTID set that the server has committed."}
        read: {type: string, nullable: true}
        applied: {type: string}
        transactions_behind: {type: integer, nullable: true}
        lag_seconds: {$ref: "#/components/schemas/LagSeconds"}
        retained_until: {type: string, format: date-time, nullable: true, description: "When the server may purge a change that is not applied."}
    Shard:
      type: object
      required: [name, checkpoint, lag_seconds, repairing]
      properties:
        name: {type: string}
        checkpoint: {$ref: "#/components/schemas/Checkpoint"}
        lag_seconds: {$ref: "#/components/schemas/LagSeconds"}
        repairing: {type: boolean}
    Lag:
      type: object
      required: [name, lag_seconds, state, sources, shards]
      properties:
        name: {type: string}
        lag_seconds: {$ref: "#/components/schemas/LagSeconds"}
        state: {$ref: "#/components/schemas/State"}
        sources: {type: array, items: {$ref: "#/components/schemas/PartLag"}}
        shards: {type: array, items: {$ref: "#/components/schemas/PartLag"}}
    PartLag:
      type: object
      required: [name, lag_seconds]
      properties:
        name: {type: string}
        lag_seconds: {$ref: "#/components/schemas/LagSeconds"}
    Position:
      type: object
      required: [name, state, epoch, sources, shards]
      properties:
        name: {type: string}
        state: {$ref: "#/components/schemas/State"}
        epoch: {type: integer}
        sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
        shards: {type: array, items: {$ref: "#/components/schemas/ShardPosition"}}
    ShardPosition:
      type: object
      required: [name, checkpoint]
      properties:
        name: {type: string}
        checkpoint: {$ref: "#/components/schemas/Checkpoint"}
    Overview:
      type: object
      required: [member, now, cluster, stores, pipelines, actions, skippable_gates]
      properties:
        member: {type: string, description: "The member that made it: the leader, if that answers."}
        now: {type: string, format: date-time}
        cluster: {$ref: "#/components/schemas/Cluster"}
        stores: {type: array, items: {$ref: "#/components/schemas/Store"}}
        pipelines: {type: array, items: {$ref: "#/components/schemas/Standing"}}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}, description: "The last few, oldest first."}
        skippable_gates: {type: array, items: {type: string}, description: Of a switch.}
    Store:
      type: object
      required: [name, kind, databases, parts, takes_writes]
      properties:
        name: {type: string}
        kind: {type: string, enum: [mysql, kafka, elasticsearch]}
        databases: {type: integer}
        parts: {type: integer, description: "Shard tables, topics or indexes."}
        takes_writes: {type: boolean}
    Standing:
      type: object
      required: [status, switchable, playbook, changes_total, copied_rows_total]
      properties:
        status: {$ref: "#/components/schemas/Pipeline"}
        switchable: {type: boolean}
        playbook: {$ref: "#/components/schemas/Playbook"}
        reads: {$ref: "#/components/schemas/Reads"}
        changes_total: {type: integer, description: Row changes that this member has read since it started.}
        copied_rows_total: {type: integer, description: Likewise rows read by the copy.}
    Playbook:
      type: object
      required: [steps, next, blockers]
      properties:
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
        next: {type: string, description: "What to do now, for people."}
        blockers:
          type: array
          items: {$ref: "#/components/schemas/Gate"}
          description: The failed gates of the current step, or after a switch of a rollback. Only a dry run adds those that examine the stores.
    Step:
      type: object
      required: [name, state, detail]
      properties:
        name: {type: string}
        state: {type: string, enum: [done, current, ahead, unused]}
        detail: {type: string}
    Sizes:
      type: object
      required: [at, tables, errors]
      properties:
        at: {type: string, format: date-time}
        tables: {type: array, items: {$ref: "#/components/schemas/TableSizes"}, description: "Those of the file's target, if it is MySQL, then the sharded ones of its source."}
        errors: {type: array, items: {type: string}, description: One for each database that gave no answer.}
    TableSizes:
      type: object
      required: [store, table, route, key, shards]
      properties:
        store: {type: string}
        table: {type: string}
        route: {type: string}
        key: {type: array, items: {type: string}}
        shards: {type: array, items: {$ref: "#/components/schemas/ShardSize"}}
    ShardSize:
      type: object
      required: [database, table, rows, skewed]
      properties:
        database: {type: string}
        table: {type: string}
        rows: {type: integer, nullable: true, description: Null if the database gave no answer.}
        skewed: {type: boolean, description: "It has over 1.5 times the mean, and at least 1,000 rows."}
    Cluster:
      type: object
      required: [leader, file, nodes, error]
      properties:
        leader: {type: string, description: "Empty if there is none."}
        file: {type: string, description: "The fingerprint of the pipeline file in force."}
        nodes: {type: array, items: {$ref: "#/components/schemas/Member"}}
        error: {type: string}
    Member:
      type: object
      required: [id, address, voter, reachable, file]
      properties:
        id: {type: string}
        address: {type: string}
        voter: {type: boolean}
        reachable: {type: boolean}
        file: {type: string}
    Audit:
      type: object
      required: [actions]
      properties:
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
    Action:
      type: object
      required: [at, who, verb, object]
      properties:
        at: {type: string, format: date-time}
        who: {type: string}
        verb: {type: string}
        object: {type: string, description: "A pipeline or a member."}
        detail: {type: string}
