server: https://head:8742
listen: "[::1]:8742"
tls: {cert_file: /etc/harbor/cert.pem, key_file: /etc/harbor/key.pem}
state_dir: /var/lib/harbor
admins: &admins [alice, "%hpc-ops"]
node_user: 0
hook_deadline: 4.5
expected:
  - {reading: pcie.width, value: 16, model: H100, nodes: "gpu[01-04]"}
collectors: {ipmi: false}
tools: {ipmitool: [ipmitool, -I, open]}
mail: {smtp: "relay:25", from: harbor@example.org, to: [ops@example.org], tls: starttls}
teams:
  hardware: {layers: [gpu], mail: [hw@example.org], webhook: {url: "https://hooks.example.org/a"}}
prometheus: {url: "http://prometheus:9090", node_format: "{node}:9100", node_names: {a: b}}
redfish: {bmcs: {"gpu[01-04]": "https://{node}-bmc"}, user: reader, password_file: /etc/harbor/bmc}
panel:
  url: https://harbor.example.org
  proxy: {addresses: [10.0.0.0/8], secret_file: /etc/harbor/proxy}
  links: {Grafana: "https://grafana.example.org/{node}"}
summary: {team: hardware}
standing_approval: {signatures: [gpu-off-the-bus], requeue: true}
load: {dcgmi: false, srun_options: [--qos=high]}
