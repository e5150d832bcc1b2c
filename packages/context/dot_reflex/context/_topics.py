"""The usual topics of a project's docs, so that a prompt and an entry can meet with no word in common.

Before the colon are the words that name a topic, and after it the tools and terms that belong to it. A hyphen
joins two words that only count together. Only the building of an index reads this.
"""

from functools import cache

from ._words import stem

_TOPICS = """
deploy deployment rollout: ship production staging go-live canary blue-green rollback roll-back roll-out promote hotfix
    heroku vercel netlify argocd
release publish versioning: ship tag semver rc prerelease beta changelog pypi crates new-version version-number
changelog release-notes patch-notes: announce announcement
ci continuous-integration github-actions: jenkins circleci buildkite gitlab-ci travis workflow runner pipeline
compile compiler toolchain build-system: cmake cmakelists makefile bazel gradle maven msbuild ninja meson gcc clang
    linker linking undefined-reference cross-compile webpack vite esbuild bundler
dependency upgrade third-party: bump outdated lockfile lock-file dependabot renovate npm yarn pnpm pip poetry cargo
    nuget gem gemfile cocoapods requirements vendored peer-dep package-json newer-version latest-version
setup onboarding getting-started local-development installation: locally localhost new-hire venv virtualenv conda
    devcontainer nix homebrew fresh-clone importerror modulenotfounderror
test testing: flaky flake flakey fixture mock stub coverage assertion pytest jest vitest junit rspec mocha e2e cypress
    playwright selenium regression snapshot golden tdd
load-test stress-test benchmark capacity: rps qps throughput k6 locust jmeter gatling soak bench concurrent-users
fuzz fuzzing fuzzer: afl libfuzzer sanitizer asan ubsan
lint linter style-guide coding-standard: eslint prettier ruff flake8 pylint clippy rubocop gofmt clang-format misra
performance slow profiling latency optimize: sluggish laggy lag slower faster speed speedup bottleneck stutter jank
    choppy freeze fps framerate frame-rate p95 p99 flamegraph perf cpu too-long takes-forever takes-ages hitch
memory heap ram: leak oom oomkilled outofmemoryerror gc garbage allocation allocator malloc rss vram valgrind
size footprint: bloat bloated shrink smaller mb kb bundle-size minify
crash panic fault: segfault segv sigsegv sigabrt sigbus coredump core-dump minidump backtrace stacktrace stack-trace
    traceback symbolicate anr hardfault reboot abort crashlytics
concurrency thread locking: deadlock race racy mutex semaphore hang atomic contention goroutine starvation parallel
cache caching: stale invalidate invalidation ttl evict eviction purge redis memcached varnish memoize
database sql: postgres postgresql mysql mariadb sqlite mongo mongodb dynamodb psql orm query vacuum replica
migration schema: column alter-table foreign-key nullable not-null constraint alembic flyway liquibase prisma ddl
backup restore disaster-recovery: snapshot recover pitr dump undelete data-loss wiped
seed sample-data demo-data: fixtures fake-data dummy-data test-data faker populate
search full-text: elasticsearch opensearch solr lucene algolia meilisearch relevance ranking autocomplete facet reindex
queue worker background-job: celery sidekiq bullmq resque sqs rabbitmq enqueue dead-letter dlq backlog
cron schedule scheduler: nightly hourly daily weekly monthly periodic recurring midnight every-night every-hour
    every-day every-morning crontab airflow dag dagster
stream kafka messaging pubsub: consumer producer partition offset broker kinesis nats mqtt flink avro
api endpoint: graphql grpc rest-api route handler pagination paginate openapi swagger protobuf proto status-code
networking http-client: timeout time-out retry backoff socket websocket tcp udp offline 3g 4g wifi proxy 502 503 504
rate-limit throttle quota: 429 abuse bots ddos scraper spam
idempotency idempotent: duplicate exactly-once replayed
authentication login auth session: sign-in sign-out signin signout logout log-in log-out logged-in signup sign-up
    password passkey sso saml oauth oidc jwt mfa 2fa totp two-factor okta auth0 cookie 401 unauthorized locked-out
permission authorization role iam access-control: rbac acl grant revoke privilege admin denied forbidden 403 read-only
secret credential: vault api-key access-key password token kms keychain keystore dotenv rotate leaked hardcoded
security vulnerability: cve xss csrf ssrf injection exploit pentest owasp sanitize advisory insecure hacked breach csp
encryption cryptography: encrypt decrypt cipher aes rsa hsm kms hmac bcrypt plaintext
tls ssl certificate: https cert mtls x509 letsencrypt certbot pem handshake self-signed
signing notarize: codesign provisioning keystore entitlement gpg unsigned
privacy pii gdpr personal-data: ccpa hipaa phi anonymize pseudonymize redact mask consent retention erasure ssn
licence license legal copyright: gpl agpl lgpl mit bsd spdx attribution copyleft creative-commons cc-by eula
compliance audit: soc2 sox pci iso27001
payment billing purchase checkout: pay paid charge refund invoice subscription paywall stripe paypal adyen chargeback
    credit-card declined coupon discount price pricing vat receipt iap
currency money exchange-rate: usd eur gbp jpy euro dollar cents forex fx
cost budget spend: bill expensive cheaper pricey finops overspend
email mail: smtp sendgrid mailgun ses inbox newsletter bounce unsubscribe dkim spf dmarc spam
notification: notify notif apns fcm sms twilio reminder badge
upload attachment storage: s3 bucket blob presigned multipart avatar photo thumbnail gcs
image picture: photo png jpg jpeg webp svg gif thumbnail resize crop exif icon
video media playback: ffmpeg codec transcode mp4 hls h264 bitrate subtitles buffering
audio sound music: volume mute sfx wav mp3 ogg reverb microphone mic speaker fmod wwise
translation localization internationalization locale language: translate untranslated plural rtl gettext xliff english
    german french spanish italian portuguese dutch polish swedish danish norwegian finnish czech greek turkish russian
    ukrainian arabic hebrew hindi chinese mandarin japanese korean thai vietnamese indonesian
timezone time-zone: tz utc dst daylight gmt pst cet timestamp datetime leap
accessibility: aria wcag screen-reader voiceover talkback nvda contrast alt-text colorblind color-blind tab-order
    keyboard-navigation
theme styling css design-system color: colour dark-mode light-mode font typography spacing padding margin tailwind scss
    palette layout responsive figma hover blue green grey gray
ui component widget: button modal dialog dropdown tooltip popup sidebar navbar toast checkbox menu hud storybook
form validation: required-field validate zod submit
navigation routing: back-button redirect breadcrumb tab-bar 404 deeplink deep-link
seo: sitemap robots-txt canonical meta-tags opengraph lighthouse google-ranking
feature-flag toggle gating: launchdarkly unleash kill-switch
experiment ab-test: variant a-b significance p-value uplift control-group holdout
analytics tracking: funnel conversion amplitude mixpanel posthog ga4 telemetry cohort pageview
metric kpi: dau mau wau arr mrr ltv churn revenue active-users
dashboard chart plot visualization figure: graph histogram heatmap scatter axis legend matplotlib ggplot looker tableau
    grafana metabase
logging tracing observability: logs logger span otel opentelemetry sentry datadog splunk loki kibana jaeger log-level
alert monitoring alarm: pager paged pagerduty opsgenie prometheus slo silence mute noisy uptime healthcheck
incident outage on-call postmortem: oncall downtime sev sev1 sev2 p0 p1 rca root-cause post-mortem
kubernetes cluster: kubectl pod helm replicas ingress namespace hpa autoscale crashloopbackoff kustomize eks gke aks
container docker: dockerfile compose podman base-image buildx ecr
terraform infrastructure: iac pulumi cloudformation cdk tfstate tfvars ansible provision drift
dns domain: cname subdomain nameserver route53 mx nxdomain hostname a-record txt-record
firewall vpc network: port subnet cidr vpn peering nat security-group allowlist whitelist egress bastion load-balancer
cdn edge waf: cloudflare cloudfront fastly akamai
configuration config settings: configurable env-var environment-variable toml ini yaml
cli command-line: subcommand argparse getopt exit-code completion stdin stdout
plugin extension: addon add-on
compatibility deprecation breaking-change: deprecate backward backwards semver abi sunset msrv legacy
portability platform cross-platform: windows macos linux wsl arm64 aarch64 musl freebsd wasm
parser grammar: parse lexer ast precedence tokenize
documentation: docs tutorial sphinx mkdocs docusaurus doxygen how-to
pull-request code-review: reviewer lgtm nitpick
lfs large-file binary-asset: psd
etl ingestion pipeline connector: ingest fivetran airbyte cdc backfill reprocess
warehouse: snowflake bigquery redshift databricks dbt lakehouse
data-quality duplicate: dupes dedupe dedup nulls freshness anomaly outlier
spreadsheet excel csv: xls tsv workbook pivot sheet
notebook jupyter: ipynb colab
slides presentation powerpoint: deck keynote
paper literature citation: arxiv bibtex bib doi cite related-work manuscript latex tex
dataset corpus: dataloader preprocess augmentation parquet shard
training fine-tune: finetune retrain epoch overfit lora sft loss gradient
optimizer learning-rate: lr adam adamw sgd warmup momentum
hyperparameter sweep tuning: grid-search optuna hparam
evaluation eval: accuracy recall f1 auc bleu perplexity leaderboard
inference serving: vllm onnx tensorrt triton quantize
gpu cuda: nvidia cudnn nccl vram a100 h100 rocm
reproducibility reproducible: deterministic nondeterministic determinism random-seed
labelling labeling annotation: annotator ground-truth mislabeled
hpc slurm: sbatch srun squeue mpi walltime
llm prompt: gpt openai hallucinate rag embedding system-prompt
statistics statistical: anova t-test p-value bayesian confidence-interval variance
map geospatial gis: geocode gps latitude longitude geojson shapefile postgis mapbox geofence
ios apple: iphone ipad xcode swiftui testflight ipa plist
android: apk aab gradle adb play-store
offline sync: no-signal no-connection no-internet
biometrics: face-id touch-id fingerprint
startup launch-time: cold-start boot splash
battery power: drain mah standby deep-sleep idle energy charging
firmware flashing bootloader: fw brick dfu jtag swd openocd ota
bluetooth wireless radio: ble gatt pairing advertising rssi antenna zigbee lorawan
peripheral bus driver: i2c spi uart dma adc pwm nack baud sensor accelerometer gyro imu
pinout gpio schematic: pin led pcb pull-up
interrupt rtos: isr irq freertos zephyr watchdog preempt
rendering shader graphics: lighting shadow texture material glsl hlsl vulkan opengl draw-call flicker vfx particle
physics collision: collider rigidbody raycast gravity ragdoll hitbox
animation: animate keyframe tween rig skeleton blend-tree easing
multiplayer netcode: desync lobby matchmaking replicate co-op
controller gamepad controls keybinding: rebind remap joystick keyboard mouse hotkey shortcut
enemy npc pathfinding: navmesh patrol aggro boss mob behaviour-tree behavior-tree
economy balance balancing: nerf buff loot xp drop-rate overpowered difficulty
achievement: trophy badge unlock
savegame persistence save-file: autosave save-slot persist
level scene terrain: tilemap tileset biome dungeon spawn prefab blockout
dialogue narrative quest: cutscene storyline voice-line
calendar meeting scheduling: reschedule appointment agenda ics rsvp
tenant multi-tenant tenancy: row-level rls cross-tenant white-label
webhook integration: callback-url zapier hubspot salesforce slack jira
realtime live-update websocket: sse socket-io presence long-polling reconnect
state-management: redux zustand mobx pinia vuex reducer re-render
ssr server-rendering: hydration nextjs nuxt prerender
browser compatibility: safari firefox chrome webkit polyfill
cors csp header: preflight cross-origin same-origin allow-origin
serverless cloud-function: cold-start faas
monorepo workspace: turborepo lerna nx
desktop installer packaging: electron tauri msi dmg appimage flatpak deb rpm wheel sdist
binding ffi interop: pyo3 cffi ctypes swig jni napi cython pybind
error-handling exception: unwrap swallowed try-catch error-code
serialization encoding: serde pickle msgpack unicode utf8 mojibake garbled
architecture decision-record: adr rfc design-doc tradeoff
contributing contributor: cla dco fork first-issue
triage bug-report: repro wontfix
cms content publishing: wordpress contentful drupal strapi blog article editorial
shipping delivery fulfilment fulfillment: courier carrier parcel postage fedex dhl usps
inventory stock catalog: sku restock sold-out oversold barcode
tax: vat gst
moderation abuse: spam troll ban harassment nsfw profanity
recommendation personalization: recommender similar-items
disk volume filesystem: inode enospc mount nfs raid zfs
scaling autoscaling sharding: replicas scale-up scale-out shard overloaded
replication failover availability: standby quorum raft split-brain leader-election
ssh remote-access: bastion authorized-keys vpn
scraping crawler: scrape captcha headless
forecast time-series: arima seasonality prophet
detection vision ocr: yolo bounding-box segmentation opencv tesseract
speech transcription: whisper asr tts diarization
genome sequencing alignment: fastq bam vcf rna-seq rnaseq bwa samtools
workflow-engine nextflow snakemake: wdl cwl
solver numerical simulation: converge diverge timestep mesh cfl residual
instability unstable divergence: nan inf explode blows-up overflow
patient clinical medical: fhir hl7 ehr dicom icd
blockchain smart-contract: solidity ethereum evm erc20 reentrancy wallet onchain mainnet testnet
fpga hdl: verilog vhdl rtl synthesis bitstream testbench
accounting ledger bookkeeping: journal-entry debit accrual payable receivable depreciation gaap ifrs quickbooks xero
    trial-balance balance-sheet
reconciliation settlement: reconcile payout remittance bank-statement discrepancy
banking transfer: ach sepa iban bic wire-transfer direct-debit overdraft deposit withdrawal plaid
kyc aml identity-verification: sanctions laundering pep watchlist liveness due-diligence
fraud chargeback dispute: scam stolen suspicious phishing risk-score
loan lending mortgage: borrower apr amortization repayment collateral underwriting delinquent
trading portfolio market-data: ticker equities bond futures backtest order-book slippage pnl hedge ohlc
insurance claim: insurer policyholder deductible copay underwriting actuarial adjuster
payroll salary compensation: payslip paycheck wage overtime bonus pension withholding timesheet
hiring recruiting: candidate applicant interview cv job-posting offer-letter
time-off vacation: pto holiday sick-leave parental-leave absence
expense reimbursement: reimburse mileage per-diem receipt
contract agreement: nda msa sow clause indemnity redline docusign countersign
crm sales: salesforce hubspot pipedrive prospect upsell
marketing campaign advertising: ads adwords utm ctr cpc roas retargeting landing-page
social-media: twitter tweet linkedin instagram facebook tiktok hashtag
helpdesk customer-support ticket: zendesk intercom freshdesk complaint escalate sla csat
brand tone voice: logo tagline slogan copywriting
survey questionnaire feedback: nps poll respondent likert typeform
roadmap sprint planning: backlog epic milestone okr kanban scrum standup retro
course lesson curriculum: syllabus lecture lms scorm classroom
quiz exam assessment grading: homework rubric gradebook gpa proctor
prescription medication pharmacy: drug dose dosage refill rx formulary
booking reservation appointment: rebook reschedule no-show check-in waitlist double-booked
cart basket checkout: wishlist abandoned
promotion discount coupon: promo voucher gift-card
rma returns refund: restocking return-label
chat messaging: dm inbox unread typing-indicator
iot device provisioning: mqtt coap modbus zigbee gateway telemetry
robot robotics: ros gazebo urdf odometry lidar actuator kinematics
motor control-loop: pid servo stepper encoder torque overshoot setpoint
camera: webcam viewfinder shutter exposure autofocus qr barcode
printing printer: label-printer dpi cups
app-store play-store submission: testflight aso app-review fastlane
routing-protocol: bgp ospf vlan mtu mpls
kernel syscall: ebpf ioctl sysfs dmesg cgroup
service daemon systemd: systemctl journalctl launchd supervisord
proxy load-balancer ingress gateway: nginx haproxy envoy traefik caddy istio 502 504 upstream
unsafe memory-safety undefined-behavior: miri ub use-after-free double-free dangling buffer-overflow
codegen generated scaffold: generator boilerplate protoc regenerate
export import: csv download bulk
admin back-office: impersonate superuser
archive retention: purge expire cold-storage glacier
lineage catalog governance: provenance datahub glossary
spark distributed-compute: pyspark hadoop hive executor shuffle dask
feature-store feature-engineering: feast one-hot imputation
drift model-monitoring: skew psi
checkpoint weights: ckpt safetensors state-dict
"""


@cache
def topics() -> dict[str, dict[str, bool]]:
    """For each term, the keys of its topics, and whether it names them."""
    found: dict[str, dict[str, bool]] = {}
    for number, line in enumerate(_TOPICS.replace("\n    ", " ").strip().splitlines()):
        names, members = map(str.split, line.split(":"))
        for word in (*members, *names):
            term = "".join(map(stem, word.split("-")))
            found.setdefault(term, {})[f"~{number}"] = word in names  # no term has a tilde
    return found
