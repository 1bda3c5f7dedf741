# A state is 0 nominal, 1 warning or 2 critical, and does not say which limit was crossed.
# A fan that runs fast and a room that is cold have not failed.
id: ipmi-exporter
parts:
  - on: fan
    labels: &sensor {name: name, number: id}
    readings:
      - {metric: ipmi_fan_speed_rpm, reading: sensor.fan_speed}
      - {metric: ipmi_fan_speed_ratio, reading: sensor.fan_duty, scale: 100}
      - metric: ipmi_fan_speed_state
        reading: sensor.failed
        values: &critical {0: 0, 1: 0, 2: 1}
        while: &slow {reading: sensor.fan_speed, below: 4000, otherwise: 0}
      - {metric: ipmi_fan_speed_state, reading: sensor.warning, values: &warning {0: 0, 1: 1, 2: 0}, while: *slow}
  - on: sensor
    labels: *sensor
    readings:
      - {metric: ipmi_temperature_celsius, reading: sensor.temperature, valid: [-40, 200]}
      - metric: ipmi_temperature_state
        reading: sensor.failed
        values: *critical
        while: &warm {reading: sensor.temperature, above: 20, otherwise: 0}
      - {metric: ipmi_temperature_state, reading: sensor.warning, values: *warning, while: *warm}
  - on: supply
    labels: *sensor
    match: {type: Power Supply}
    readings:
      - {metric: ipmi_sensor_state, reading: sensor.failed, values: *critical}
      - {metric: ipmi_sensor_state, reading: sensor.warning, values: *warning}
