<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- Spares Iceberg and Kernel the checksum file that Hadoop keeps beside each local file. -->
  <property>
    <name>fs.file.impl</name>
    <value>org.apache.hadoop.fs.RawLocalFileSystem</value>
  </property>
</configuration>
