"""Every name of the `unreal` module that the plugin uses, and where each was seen.

A class maps to its members. A member with `?` is absent from some of 5.5 to 5.7, and is used only if present.
"""

IN_STUB = {
    "Actor": "attach_to_component get_component_by_class get_components_by_class is_spatially_loaded "
    "set_actor_label set_actor_location set_actor_rotation tags",
    "ActorComponent": "get_owner",
    "AddNewSubobjectParams": "new_class parent_handle",
    "AnimPoseEvaluationOptions": "optional_skeletal_mesh should_retarget",
    "AnimPoseExtensions": "get_anim_pose_at_time get_bone_pose",
    "AnimPoseSpaces": "WORLD",
    "AnimSequence": "rate_scale",
    "AnimationLibrary": "get_sequence_length",
    "AppMsgType": "OK",
    "AssetData": "get_asset",
    "AssetImportTask": "async_ automated destination_name destination_path factory filename options",
    "AssetRegistry": "get_assets_by_package_name",
    "AssetRegistryHelpers": "get_asset_registry",
    "AssetTools": "create_asset import_asset_tasks",
    "AssetToolsHelpers": "get_asset_tools",
    "AttachmentRule": "SNAP_TO_TARGET",
    "AutoMapChainType": "FUZZY",
    "BlendMode": "BLEND_MASKED BLEND_OPAQUE",
    "CameraFilmbackSettings": "sensor_height sensor_width",
    "CameraFocusMethod": "DISABLE",
    "CameraFocusSettings": "focus_method",
    "CameraLensSettings": "max_focal_length min_focal_length",
    "CineCameraActor": "get_cine_camera_component",
    "CineCameraComponent": "current_focal_length filmback focus_settings lens_settings post_process_settings",
    "ComponentMobility": "MOVABLE",
    "DirectoryPath": "path",
    "DynamicMesh": "",
    "EditorActorSubsystem": "spawn_actor_from_class",
    "EditorAssetLibrary": "does_asset_exist find_asset_data list_assets load_blueprint_class rename_asset "
    "save_directory",
    "EditorDialog": "show_message",
    "EditorLoadingAndSavingUtils": "save_dirty_packages_with_dialog",
    "EditorPythonScripting": "set_keep_python_script_alive",
    "FBXImportType": "FBXIT_ANIMATION FBXIT_SKELETAL_MESH",
    "FbxAnimSequenceImportData": "snap_to_closest_frame_boundary",
    "FbxFactory": "",
    "FbxImportUI": "anim_sequence_import_data automated_import_should_detect_type create_physics_asset "
    "import_animations import_as_skeletal import_materials import_mesh import_textures "
    "mesh_type_to_import skeleton",
    "FrameNumber": "value",
    "FrameRate": "denominator numerator",
    "GameplayStatics": "get_all_actors_with_tag",
    "GeometryCache": "",
    "GeometryCacheActor": "get_geometry_cache_component",
    "GeometryCacheComponent": "geometry_cache looping manual_tick set_geometry_cache",
    "IKRetargetBatchOperation": "duplicate_and_retarget",
    "IKRetargetFactory": "",
    "IKRetargetRootMotionController?": "",
    "IKRetargeter": "",
    "IKRetargeterController": "add_default_ops? auto_align_all_bones auto_map_chains get_controller "
    "get_num_retarget_ops? get_op_controller? set_ik_rig set_preview_mesh set_retarget_op_enabled?",
    "IKRigController": "apply_auto_generated_retarget_definition get_controller set_skeletal_mesh",
    "IKRigDefinition": "",
    "IKRigDefinitionFactory": "",
    "IntPoint": "x y",
    "IntVector": "x y z",
    "LODSyncComponent": "forced_lod",
    "LevelEditorSubsystem": "load_level new_level_from_template save_current_level",
    "LevelSequence": "add_possessable add_track get_binding_id set_display_rate set_playback_end "
    "set_playback_start set_tick_resolution",
    "LevelSequenceEditorBlueprintLibrary": "open_level_sequence",
    "LevelSequenceFactoryNew": "",
    "MaterialInterface": "get_blend_mode",
    "MeshComponent": "get_materials",
    "MovieScene3DTransformTrack": "",
    "MovieSceneBindingProxy": "add_track get_parent set_parent",
    "MovieSceneCameraCutSection": "set_camera_binding_id",
    "MovieSceneCameraCutTrack": "",
    "MovieSceneGeometryCacheParams": "geometry_cache_asset play_rate",
    "MovieSceneGeometryCacheSection": "params",
    "MovieSceneGeometryCacheTrack": "",
    "MovieSceneKeyInterpolation": "LINEAR",
    "MovieSceneScriptingDoubleChannel": "add_key",
    "MovieSceneSection": "get_channels_by_type set_range",
    "MovieSceneSkeletalAnimationParams": "animation force_custom_mode reverse",
    "MovieSceneSkeletalAnimationSection": "params",
    "MovieSceneSkeletalAnimationTrack": "",
    "MovieSceneTrack": "add_section",
    "MultiBlockType": "MENU_ENTRY",
    "Object": "get_editor_property get_name get_path_name set_editor_property",
    "ObjectIterator": "",
    "PluginBlueprintLibrary": "get_enabled_plugin_names",
    "PostProcessSettings": "motion_blur_amount override_motion_blur_amount",
    "PropertyAccessChangeNotifyMode": "ALWAYS NEVER",
    "RetargetSourceOrTarget": "SOURCE TARGET",
    "Rotator": "pitch roll yaw",
    "SceneComponent": "get_socket_location get_world_location get_world_rotation is_visible set_mobility "
    "set_visibility",
    "SkeletalMesh": "skeleton",
    "SkeletalMeshActor": "skeletal_mesh_component",
    "SkeletalMeshComponent": "force_cloth_next_update_teleport_and_reset get_skeletal_mesh_asset "
    "set_skeletal_mesh_asset wait_for_parallel_cloth_task",
    "SkinnedAsset": "",
    "SkinnedMeshComponent": "enable_update_rate_optimizations get_skinned_asset set_forced_lod "
    "set_leader_pose_component visibility_based_anim_tick_option",
    "SoftObjectPath": "",
    "StructBase": "set_editor_property",
    "SubobjectDataSubsystem": "add_new_subobject k2_gather_subobject_data_for_instance",
    "SystemLibrary": "execute_console_command get_engine_version",
    "ToolMenu": "add_menu_entry add_section",
    "ToolMenuEntry": "name set_label set_string_command set_tool_tip type",
    "ToolMenuStringCommandType": "PYTHON",
    "ToolMenus": "extend_menu get refresh_all_widgets",
    "Transform": "translation",
    "UnrealEditorSubsystem": "get_editor_world get_game_world",
    "Vector": "x y z",
    "VisibilityBasedAnimTickOption": "ALWAYS_TICK_POSE_AND_REFRESH_BONES",
    "get_editor_subsystem": "",
    "get_engine_subsystem": "",
    "load_asset": "",
    "register_slate_post_tick_callback": "",
    "unregister_slate_post_tick_callback": "",
}
"""Checked by the tests against PyPI's `unreal-stub` 0.3, which was generated from 5.6.0."""

ELSEWHERE = {
    "Epic's Python reference, dev.epicgames.com/documentation/en-us/unreal-engine/python-api/class/NAME": {
        "GeometryScriptCopyMeshFromComponentOptions": "requested_lod want_normals want_tangents",
        "GeometryScript_MeshQueries": "get_all_triangle_indices get_all_vertex_positions",
        "GeometryScript_SceneUtils": "copy_mesh_from_component",
        "MoviePipeline": "",
        "MoviePipelineAntiAliasingSetting": "anti_aliasing_method engine_warm_up_count "
        "override_anti_aliasing render_warm_up_frames spatial_sample_count temporal_sample_count",
        "MoviePipelineCameraSetting": "render_all_cameras",
        "MoviePipelineLibrary": "get_current_segment_state get_pipeline_state get_root_frame_number",
        "MoviePipelinePIEExecutor": "on_executor_errored_delegate on_executor_finished_delegate",
        "MoviePipelinePostProcessPass": "enabled high_precision_output material",
        "MovieRenderShotState": "RENDERING WARMING_UP",
    },
    "github.com/PerceivingSystems/bedlam2_render, unreal/render/Core/Python": {
        "AntiAliasingMethod": "AAM_NONE",
        "EXRCompressionFormat": "ZIP",
        "MoviePipelineDeferredPassBase": "additional_post_process_materials disable_multisample_effects",
        "MoviePipelineExecutorJob": "get_configuration job_name map sequence",
        "MoviePipelineImageSequenceOutput_EXR": "compression multilayer",
        "MoviePipelineImageSequenceOutput_JPG": "",
        "MoviePipelineImageSequenceOutput_PNG": "",
        "MoviePipelineOutputSetting": "file_name_format output_directory output_resolution "
        "zero_pad_frame_numbers",
        "MoviePipelinePrimaryConfig": "find_or_add_setting_by_class find_setting_by_class remove_setting",
        "MulticastDelegateBase": "add_callable_unique",
    },
    "github.com/db-lyon/ue-mcp/issues/766": {"IKRetargeterController": "assign_ik_rig_to_all_ops?"},
    "Epic's ChaosClothAsset/ClothComponent.h, by the editor's rule for Python names": {
        "ChaosClothComponent": "force_next_update_teleport_and_reset set_asset? set_cloth_asset? "
        "wait_for_parallel_task",
    },
    "Editor scripts on GitHub, found by searching for the name": {
        "GeometryScriptLODType": "RENDER_DATA",
        "GeometryScriptMeshReadLOD": "lod_index lod_type",
        "GeometryScriptOutcomePins": "SUCCESS",
        "GeometryScript_List": "convert_index_list_to_array convert_triangle_list_to_array "
        "convert_vector_list_to_array",
        "GeometryScript_Materials": "get_all_triangle_material_i_ds",
        "MoviePipelineConsoleVariableSetting": "add_or_update_console_variable",
        "MoviePipelineGameOverrideSetting": "",
        "MoviePipelineQueue": "allocate_new_job delete_all_jobs",
        "MoviePipelineQueueSubsystem": "get_queue render_queue_with_executor_instance",
        "MovieRenderPipelineState": "PRODUCING_FRAMES",
    },
}
"""What the stub lacks, by the public source that shows it."""


def required() -> list[tuple[str, list[str]]]:
    """Each name that every supported editor must have, with the members that it must have."""
    return [
        (name, [member for member in members.split() if not member.endswith("?")])
        for table in (IN_STUB, *ELSEWHERE.values())
        for name, members in table.items()
        if not name.endswith("?")
    ]
