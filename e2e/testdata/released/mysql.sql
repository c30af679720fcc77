-- gtid_executed: d6f20ab4-06bd-11f2-aa8a-02fc00000001:1-93

CREATE DATABASE _syncer;
USE _syncer;
CREATE TABLE `doubts` (
  `pipeline` varchar(80) COLLATE utf8mb4_bin NOT NULL,
  `db` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `commit_number` bigint unsigned NOT NULL,
  `part` int unsigned NOT NULL,
  `size` int unsigned NOT NULL,
  `record` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`pipeline`,`db`,`commit_number`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO doubts VALUES ('move:reverse', 'shop', '19', '0', '1', '[{"table":"orders","shard":0,"key":"ATI=","damage":true}]');
CREATE TABLE `dual_writes` (
  `id` bigint unsigned NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
CREATE TABLE `fences` (
  `id` bigint unsigned NOT NULL,
  `pipeline` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `side` enum('from','to') COLLATE utf8mb4_bin NOT NULL,
  `db` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `epoch` bigint unsigned NOT NULL,
  `number` bigint unsigned NOT NULL,
  `state` varchar(8) COLLATE utf8mb4_bin NOT NULL,
  `armed` tinyint(1) NOT NULL,
  `finished` tinyint(1) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO fences VALUES ('4593167113958662956', 'move', 'from', 'shop', '2', '2', 'passive', '1', '0');
INSERT INTO fences VALUES ('5380693835825247119', 'move', 'to', 'shards', '2', '2', 'open', '1', '0');
CREATE TABLE `gates` (
  `id` bigint unsigned NOT NULL,
  `admits` tinyint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO gates VALUES ('4593167113958662956', '0');
INSERT INTO gates VALUES ('5380693835825247119', '1');
CREATE TABLE `kept` (
  `pipeline` varchar(80) COLLATE utf8mb4_bin NOT NULL,
  `db` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `damage` tinyint(1) NOT NULL,
  `number` bigint unsigned NOT NULL,
  `kept_at` datetime(6) NOT NULL,
  `shard_table` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `removed` tinyint(1) NOT NULL,
  `shape` longtext COLLATE utf8mb4_bin NOT NULL,
  `image` longblob NOT NULL,
  PRIMARY KEY (`pipeline`,`db`,`damage`,`number`),
  KEY `by_age` (`pipeline`,`db`,`kept_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO kept VALUES ('move:reverse', 'shop', '1', '1', '2027-01-02 15:04:52.480050', 'orders', '0', '{"Name":"orders","Columns":[{"Name":"id","Kind":1,"Charset":"","Labels":null},{"Name":"user_id","Kind":1,"Charset":"","Labels":null},{"Name":"seller_id","Kind":1,"Charset":"","Labels":null},{"Name":"total","Kind":3,"Charset":"","Labels":null},{"Name":"note","Kind":14,"Charset":"utf8mb3","Labels":null},{"Name":"placed","Kind":12,"Charset":"","Labels":null}],"Key":[0]}', x'01310131013104392e35300f73747261792c20726570616972656417323032302d30312d30322030333a30343a30352e363738');
CREATE TABLE `lanes` (
  `pipeline` varchar(80) COLLATE utf8mb4_bin NOT NULL,
  `db` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `format` int unsigned NOT NULL,
  `identity` varchar(32) COLLATE utf8mb4_bin NOT NULL,
  `epoch` bigint unsigned NOT NULL,
  `turn` bigint unsigned NOT NULL DEFAULT '0',
  `commit_number` bigint unsigned NOT NULL,
  `checkpoint` mediumtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`pipeline`,`db`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO lanes VALUES ('by-seller', 'sellers', '1', 'T6WZWEJ6G7JV7TKR3IZXTIMGAS', '7', '0', '6', '{"0":{"done":"shop.orders/0:1-3,shop.orders/0/stamp:1-2199023255552,shop.orders/1:1,shop.orders/1/stamp:1-2199023255552,shop.orders/id=bL1fzkxuVVq2M2s-1WutJg:1,shop.orders/revision:1"}}');
INSERT INTO lanes VALUES ('move', 'shards', '1', 'GIKVH3QNHKJXU6RVDIZLMXLZ6X', '4', '2', '10', '{"-1":{"done":"d6f20ab4-06bd-11f2-aa8a-02fc00000001:1-58"},"0":{"done":"d6f20ab4-06bd-11f2-aa8a-02fc00000001:1-58"}}');
INSERT INTO lanes VALUES ('move:reverse', 'shop', '1', 'GIKVH3QNHKJXU6RVDIZLMXLZ6X', '9', '2', '19', '{"-1":{"done":"d6f20ab4-06bd-11f2-aa8a-02fc00000001:1-92"},"0":{"done":"d6f20ab4-06bd-11f2-aa8a-02fc00000001:1-92"}}');
CREATE TABLE `notes` (
  `pipeline` varchar(80) COLLATE utf8mb4_bin NOT NULL,
  `db` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `name` varchar(191) COLLATE utf8mb4_bin NOT NULL,
  `record` longtext COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`pipeline`,`db`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO notes VALUES ('by-seller', 'sellers', 'copy-0/orders', '{"step":3,"shard":2,"rows":4,"done":true}');
INSERT INTO notes VALUES ('by-seller', 'sellers', 'index/orders', '{"step":2,"shard":0,"rows":0,"done":true}');
INSERT INTO notes VALUES ('by-seller', 'sellers', 'sweep/orders', '{"step":1,"shard":0,"rows":0,"done":true}');
INSERT INTO notes VALUES ('by-seller', 'sellers', 'table/orders', '{"begun":1,"since":{"0":"shop.orders/0:1-3,shop.orders/1:1,shop.orders/id=bL1fzkxuVVq2M2s-1WutJg:1,shop.orders/revision:1"},"schema":{"target":"CREATE TABLE `orders` (\\n  `id` bigint NOT NULL,\\n  `user_id` int NOT NULL,\\n  `seller_id` int NOT NULL,\\n  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci NULL,\\n  `placed` datetime(3) NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `syncer_by_seller_id` (`seller_id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci","origins":[0],"definitions":["CREATE TABLE `orders` (\\n  `id` bigint NOT NULL,\\n  `user_id` int NOT NULL,\\n  `seller_id` int NOT NULL,\\n  `total` decimal(8,2) NULL,\\n  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci NULL,\\n  `placed` datetime(3) NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci"],"pending":{}},"revision":0,"layout":"8e8477b74842b3a5d327534096f0b039 in  to 7bf621841e56a2af82e9e9e6d615fc94 in sellers","transform":"009d86ec818091a2a1bed0b16cd898f6","lane":0,"sample":"orders_0"}');
INSERT INTO notes VALUES ('move', 'shards', 'copy-0/orders', '{"step":2,"shard":1,"rows":4,"done":true}');
INSERT INTO notes VALUES ('move', 'shards', 'index/orders', '{"step":2,"shard":0,"rows":0,"done":true}');
INSERT INTO notes VALUES ('move', 'shards', 'sweep/orders', '{"step":1,"shard":0,"rows":0,"done":true}');
INSERT INTO notes VALUES ('move', 'shards', 'table/orders', '{"begun":3,"since":{"0":"d6f20ab4-06bd-11f2-aa8a-02fc00000001:1-12"},"schema":{"target":"CREATE TABLE `orders` (\\n  `id` bigint NOT NULL,\\n  `user_id` int NOT NULL,\\n  `seller_id` int NOT NULL,\\n  `total` decimal(8,2) NULL,\\n  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci NULL,\\n  `placed` datetime(3) NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci","origins":[0],"definitions":["CREATE TABLE `orders` (\\n  `id` bigint NOT NULL,\\n  `user_id` int NOT NULL,\\n  `seller_id` int NOT NULL,\\n  `total` decimal(8,2) NULL,\\n  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci NULL,\\n  `placed` datetime(3) NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci"],"pending":{}},"revision":0,"layout":"4ec396450cdfa6892bf7494502fcf2e6 in shop to afb8b7d890eb83d0f743a178e69adde7 in shards","lane":0,"sample":"orders_0"}');
INSERT INTO notes VALUES ('move:reverse', 'shop', 'copy-0/orders', '{"step":2,"shard":0,"rows":0,"done":true}');
INSERT INTO notes VALUES ('move:reverse', 'shop', 'index/orders', '{"step":2,"shard":0,"rows":0,"done":true}');
INSERT INTO notes VALUES ('move:reverse', 'shop', 'sweep/orders', '{"step":2,"shard":0,"rows":0,"done":true}');
INSERT INTO notes VALUES ('move:reverse', 'shop', 'table/orders', '{"begun":5,"since":{"0":"d6f20ab4-06bd-11f2-aa8a-02fc00000001:1-54"},"schema":{"target":"CREATE TABLE `orders` (\\n  `id` bigint NOT NULL,\\n  `user_id` int NOT NULL,\\n  `seller_id` int NOT NULL,\\n  `total` decimal(8,2) NULL,\\n  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci NULL,\\n  `placed` datetime(3) NULL,\\n  `rating` tinyint NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci","origins":[0,0],"definitions":["CREATE TABLE `orders` (\\n  `id` bigint NOT NULL,\\n  `user_id` int NOT NULL,\\n  `seller_id` int NOT NULL,\\n  `total` decimal(8,2) NULL,\\n  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci NULL,\\n  `placed` datetime(3) NULL,\\n  `rating` tinyint NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3 COLLATE=utf8mb3_general_ci"],"pending":{}},"followed":{"0":"d6f20ab4-06bd-11f2-aa8a-02fc00000001:78"},"revision":3,"layout":"afb8b7d890eb83d0f743a178e69adde7 in shards to 4ec396450cdfa6892bf7494502fcf2e6 in shop","lane":0,"sample":"orders"}');

CREATE DATABASE shop;
USE shop;
CREATE TABLE `orders` (
  `id` bigint NOT NULL,
  `user_id` int NOT NULL,
  `seller_id` int NOT NULL,
  `total` decimal(8,2) DEFAULT NULL,
  `note` varchar(20) DEFAULT NULL,
  `placed` datetime(3) DEFAULT NULL,
  `rating` tinyint DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO orders VALUES ('1', '1', '2', '9.50', 'unread', '2020-01-02 03:04:05.678', NULL);
INSERT INTO orders VALUES ('2', '2', '1', '0.00', 'stray, in doubt', NULL, NULL);
INSERT INTO orders VALUES ('3', '3', '2', NULL, NULL, NULL, NULL);
INSERT INTO orders VALUES ('5', '5', '1', '2.25', 'also unread', '2021-01-01 00:00:00.000', '3');

CREATE DATABASE shards;
USE shards;
CREATE TABLE `orders_0` (
  `id` bigint NOT NULL,
  `user_id` int NOT NULL,
  `seller_id` int NOT NULL,
  `total` decimal(8,2) DEFAULT NULL,
  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci DEFAULT NULL,
  `placed` datetime(3) DEFAULT NULL,
  `rating` tinyint DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO orders_0 VALUES ('2', '2', '1', '0.00', 'café', NULL, NULL);
CREATE TABLE `orders_1` (
  `id` bigint NOT NULL,
  `user_id` int NOT NULL,
  `seller_id` int NOT NULL,
  `total` decimal(8,2) DEFAULT NULL,
  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci DEFAULT NULL,
  `placed` datetime(3) DEFAULT NULL,
  `rating` tinyint DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO orders_1 VALUES ('1', '1', '2', '9.50', 'unread', '2020-01-02 03:04:05.678', NULL);
INSERT INTO orders_1 VALUES ('3', '3', '2', NULL, NULL, NULL, NULL);
INSERT INTO orders_1 VALUES ('5', '5', '1', '2.25', 'also unread', '2021-01-01 00:00:00.000', '3');

CREATE DATABASE sellers;
USE sellers;
CREATE TABLE `orders_0` (
  `id` bigint NOT NULL,
  `user_id` int NOT NULL,
  `seller_id` int NOT NULL,
  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci DEFAULT NULL,
  `placed` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `syncer_by_seller_id` (`seller_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO orders_0 VALUES ('3', '3', '2', NULL, NULL);
INSERT INTO orders_0 VALUES ('4', '4', '2', '', NULL);
CREATE TABLE `orders_1` (
  `id` bigint NOT NULL,
  `user_id` int NOT NULL,
  `seller_id` int NOT NULL,
  `note` varchar(20) CHARACTER SET utf8mb3 COLLATE utf8mb3_general_ci DEFAULT NULL,
  `placed` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `syncer_by_seller_id` (`seller_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
INSERT INTO orders_1 VALUES ('1', '1', '1', 'first', '2020-01-02 03:04:05.678');
INSERT INTO orders_1 VALUES ('2', '2', '1', 'café', NULL);

USE shop;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_3fbe35278d83232c_frh732rvfeyd3` BEFORE INSERT ON `orders` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=4593167113958662956 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shop;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_3fbe35278d83232c_fluaexya6qnti` BEFORE UPDATE ON `orders` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=4593167113958662956 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shop;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_3fbe35278d83232c_f7wbhkqljujfb` BEFORE DELETE ON `orders` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=4593167113958662956 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shards;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_4aac1089197f738f_fusit2hpmhisa` BEFORE INSERT ON `orders_0` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=5380693835825247119 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shards;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_4aac1089197f738f_fcf62mtrqfekc` BEFORE UPDATE ON `orders_0` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=5380693835825247119 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shards;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_4aac1089197f738f_fadzj6wej4tyq` BEFORE DELETE ON `orders_0` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=5380693835825247119 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shards;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_4aac1089197f738f_fmawzzohzqblx` BEFORE INSERT ON `orders_1` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=5380693835825247119 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shards;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_4aac1089197f738f_fmkglwla74nij` BEFORE UPDATE ON `orders_1` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=5380693835825247119 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
USE shards;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION';
CREATE DEFINER=`root`@`localhost` TRIGGER `_syncer_4aac1089197f738f_f6chwgevq5y72` BEFORE DELETE ON `orders_1` FOR EACH ROW IF @syncer_lane IS NULL THEN IF NOT ((SELECT admits FROM _syncer.gates WHERE id=5380693835825247119 FOR SHARE) <=> IF(@syncer_dual_write,2,1)) THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO=50001, MESSAGE_TEXT='syncer: this side takes no writes now; roll back and retry on the side that does'; END IF; END IF;
