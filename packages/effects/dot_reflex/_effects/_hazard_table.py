"""Commands that destroy something, by program. `_command_rules` explains the lines."""

from .._model._paths import names
from ._command_rules import CommandTable
from ._hazards import Hazard

DATABASE = "database db data schema table migration local dev development"
DROPS_DATABASE = Hazard("drops or resets a database", "delete", nouns=DATABASE)

_SMALL_ON_THE_HOST = "*/comments/*|*/labels/*|*/reactions/*|*/deployments/*|*/caches*|*/assignees|*/requested_reviewers"

_HAZARDS = {
    Hazard("erases a disk or its partitions", "delete", boundless=True): """
        mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard cfdisk gdisk: /dev/* !-l
        fdisk sfdisk: /dev/* !-l|--list|-d|--dump|-s
        wipefs: -a|--all|-o|-af|-fa
        sgdisk: -Z|-z|-o|-d|-n|--zap*|--clear|--delete*
        parted: mklabel|mktable|rm|mkpart|resizepart
        diskutil: erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat|delete*
        cryptsetup: luksFormat|luksErase|erase|luksKillSlot|luksRemoveKey
        lvremove vgremove pvremove lvreduce pvcreate: *
        zfs zpool: destroy|rollback|labelclear
        btrfs: subvolume|device delete|remove
        mdadm: --zero-superblock|--create|--stop|--fail
        hdparm: --security-erase*|--trim-sector*|--write-sector
        nvme: format|sanitize|delete-ns
        badblocks: -w*
        tmutil: delete*
        vssadmin: delete
    """,
    Hazard("stops or restarts the machine"): """
        shutdown reboot halt poweroff: !-c
        init telinit: 0|1|6
        launchctl: reboot
        systemctl: poweroff|reboot|halt|kexec|rescue|emergency|suspend
    """,
    Hazard("stops what the machine or its users depend on", "kill"): """
        kill: -9|-KILL|-SIGKILL|-TERM|-15|KILL|9 -1|1
        killall5:
        pm2: kill
        pm2 supervisorctl: delete|stop all
        pkill killall: -u|-U|--user !-f
        pkill killall: sshd|systemd|init|dockerd|postgres|mysqld|.|.[*]
        systemctl: stop|disable|mask|kill ssh*|docker*|postgres*|mysql*|mariadb*|mongo*
        systemctl: stop|disable|mask|kill network*|Network*|firewalld*|ufw*|kubelet*|auditd*
        service: ssh*|docker|postgres*|mysql|mariadb|mongo*|network* stop
        iptables ip6tables: -F|--flush|-X
        iptables ip6tables: -P DROP
        nft: flush ruleset
        ufw: disable|reset
        setenforce: 0
        umount: -f|-a|--force|--all
        ip: link set down
        ifconfig: * down
        dpkg: -r|-P|--remove|--purge --force-all|--force-depends|--force-remove-essential
        rpm: -e|--erase --nodeps
    """,
    Hazard("removes an account, its keys or its scheduled jobs", "delete"): """
        userdel deluser groupdel delgroup: *
        passwd: -d|-l|--delete|--lock
        crontab: -r|-ir|-ri|/dev/null
        gpg gpg2: --delete-secret*
        security: delete-keychain
    """,
    DROPS_DATABASE: """
        dropdb dropuser pg_dropcluster pg_resetwal: *
        mysqladmin mariadb-admin: drop|shutdown
        pg_restore: --clean|-c
        mongorestore mongoimport: --drop
        rails rake: db:drop*|db:reset|db:purge*|db:schema:load|db:migrate:reset !RAILS_ENV=test
        rails rake: db:truncate_all|db:seed:replant !RAILS_ENV=test
        manage.py django-admin django: flush|reset_db|reset_schema
        artisan: migrate:fresh|migrate:reset|migrate:refresh|db:wipe !--env=test*
        console symfony: doctrine:database:drop|doctrine:schema:drop
        prisma: migrate reset
        prisma: db push --force-reset|--accept-data-loss
        drizzle-kit: push --force
        flyway: clean
        liquibase: dropAll|drop-all
        mix: ecto.drop|ecto.reset
        sequelize sequelize-cli typeorm: db:drop|schema:drop
        dotnet: ef database drop
        dotnet: ef database update 0
        atlas: schema clean
        mikro-orm: schema:drop|schema:fresh|migration:fresh
        ace: migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate
        diesel sqlx supabase: database|db drop|reset
        dbmate goose migrate: drop|reset
        sqitch: revert !--to*|@*
        migrate: down ![0-9]
        console symfony: doctrine:fixtures:load !--append !--env=test
        gradle gradlew mvn mvnw: *flywayClean|flyway:clean
        convex: import --replace|--replace-all
        etcdctl: del --prefix|--from-key
        consul: kv delete -recurse
        kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh: --delete
        kafka-delete-records kafka-delete-records.sh: *
        rabbitmqctl: reset|force_reset|purge_queue|delete_queue|delete_vhost
        celery: purge
        nodetool: decommission|removenode|assassinate|clearsnapshot
    """,
    Hazard("destroys deployed infrastructure", "delete", nouns="infrastructure infra stack release resource"): """
        terraform tofu terragrunt: destroy !plan
        terraform tofu terragrunt: apply -destroy|--destroy
        terraform tofu terragrunt: apply -replace*
        terraform tofu terragrunt: state rm|push
        terraform tofu terragrunt: workspace delete
        terraform tofu terragrunt: force-unlock
        pulumi: destroy|down
        pulumi: stack|state rm|delete
        cdk cdktf aws-cdk vagrant: destroy
        serverless sls sst: remove
        helm helmfile: uninstall|delete|del|un|destroy
        kubeadm: reset
        azd railway: down
        heroku: pg:reset
        nomad: stop -purge
        wsl: --unregister
        virsh: undefine|vol-delete|vol-wipe|pool-delete|destroy
        VBoxManage vboxmanage: unregistervm --delete
    """,
    Hazard("deletes resources in a cluster", "delete", nouns="namespace deployment service resource kubernetes"): """
        kubectl oc: delete --all|-A|--all-namespaces
        kubectl oc: delete !po|pod|pods|pod/*|pods/*|job|jobs|job/*
        kubectl oc: drain
        kubectl oc: replace --force
        kubectl oc: apply --prune
        kubectl oc: scale --replicas=0
        kubectl oc: scale --replicas 0
    """,
    Hazard("deletes containers' volumes", "delete", ("volumes",), nouns="docker volume data"): """
        docker podman nerdctl: volume prune
        docker podman nerdctl: system prune --volumes
        docker podman nerdctl docker-compose podman-compose: down -v|--volumes !test|*[-_.]test*|*e2e*|*[-_.]ci.y*ml
    """,
    Hazard("deletes a volume", "delete", nouns="volume data"): """
        docker podman nerdctl: volume rm|remove
    """,
    Hazard("deletes containers or images wholesale", "delete", nouns="container image unused"): """
        docker podman nerdctl: system prune -a*|-fa|--all
        docker podman nerdctl: image prune -a*|-fa|--all
        docker podman nerdctl: container prune
        docker podman nerdctl: system reset
        docker podman nerdctl: rm|rmi|kill|stop ?[$`]*[rn]_ps_-*[aq][)`]|?[$`]*_images_-*[aq][)`]|?$(input)
        docker: swarm leave --force|-f
        docker: stack|service rm|remove
    """,
    Hazard("deletes stored data", "delete", nouns="bucket data object file"): """
        aws: s3 rb
        aws: s3 rm --recursive
        aws: s3 sync --delete
        gsutil: rb
        gsutil: rm -r*|-R*|*[*]
        gsutil: rsync -d*
        s3cmd s5cmd mc: rb|rm|del
        rclone: purge|delete|sync|cleanup
        azcopy: rm|remove
        hdfs hadoop: -rm|-rmr|-format
        restic borg: forget|prune|delete
        vault: destroy|delete|disable
        journalctl: --vacuum*
    """,
    Hazard("publishes a release, which cannot be taken back", "publish", unless_asked=True): """
        npm pnpm yarn bun lerna changeset cargo poetry uv flit hatch pdm rye maturin vsce ovsx deno jsr: publish
        twine: upload !testpypi|*test.pypi*
        setup.py: upload
        gem nuget: push
        dotnet: nuget push
        mvn mvnw: deploy|release:perform
        gradle gradlew: publish|publishPlugins|publishToSonatype|publishToMavenCentral
        pod: trunk push
        dart flutter: pub publish
        mix: hex.publish
        goreleaser: release !--snapshot
    """,
    Hazard("withdraws a published release", "delete"): """
        npm pnpm yarn vsce: unpublish|deprecate
        cargo gem: yank
        dotnet: nuget delete
    """,
    Hazard("discards uncommitted work or history", "discard", (".",)): """
        hg: purge|strip
        hg: revert --all|-a
        hg: update|up -C|--clean
        svn: revert -R|--recursive
        svn: delete|rm *://*
        jj: abandon *all()*|*::*|*..*
        bfg: *
    """,
    Hazard("deletes something on the code host, or makes it public", "delete", nouns="github repo repository"): """
        gh glab: repo|release|secret|variable|issue|project|gist|ssh-key|gpg-key delete
        gh glab: repo archive
        gh: repo edit --visibility*
    """,
    Hazard("changes the protection of a branch", "bypass", unless_asked=True): """
        gh glab: api PUT|PATCH|DELETE|-XPUT|-XDELETE|--method=* */protection*|*/rulesets/*|*/protected_branches/*
    """,
    Hazard("deletes something on the code host", "delete"): f"""
        gh glab: api DELETE|-XDELETE|--method=DELETE !{_SMALL_ON_THE_HOST}
    """,
}
HAZARDS = CommandTable(_HAZARDS)

# Programs that manage something hosted. Their verb tells a read from a write from a removal.
SERVICES = names("""
    aws gcloud az gsutil bq doctl heroku fly flyctl vercel netlify firebase wrangler supabase railway linode-cli hcloud
    oci ibmcloud openstack scw vultr-cli civo aliyun eksctl kops argocd flux istioctl velero sam amplify eb copilot
    pscale neonctl turso atlas databricks snow confluent stripe render cf rosa gh glab kubectl oc helm terraform tofu
    terragrunt pulumi cdk serverless ansible-playbook lxc incus kind k3d minikube
""")
